"""Excel workbooks for tests."""

import io

import openpyxl


def workbook(**sheets):
    """The bytes of an .xlsx file, from each sheet's rows."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()
