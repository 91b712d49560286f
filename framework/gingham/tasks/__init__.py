"""The context of a running method, and the tasks that it distributes."""
