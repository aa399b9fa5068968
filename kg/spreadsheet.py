"""CSV that a spreadsheet shows as it is."""

# It tells a spreadsheet that the file is UTF-8.
BYTE_ORDER_MARK = "\ufeff"


def inert(cell: object) -> object:
    """A spreadsheet takes a cell that starts so for a formula."""
    is_live = isinstance(cell, str) and (cell.lstrip()[:1] in tuple("=+-@") or cell[:1] in ("\t", "\r"))
    return f"'{cell}" if is_live else cell
