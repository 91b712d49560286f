from gingham.cli.app import main

main()
