"""Extraction of a numeric matrix from a delimited text file or a spreadsheet.

The stages, in order:

1. `source` opens the file as text, and `workbook` converts a spreadsheet to text.
2. `tokenizer` detects the separator and splits the text into records of fields.
3. `header` locates the header, and `decimals` detects the decimal separator.
4. `parser` converts the fields to numbers, with `numbers` and the compiled fast path in `kernels`.
5. `annotations` separates row names and annotation columns from the data.
6. `totals` removes rows and columns of totals and summary statistics.
"""
