"""The one reader of users' tables, and the one CSV writer."""

from vqa_harness.data.tables.cells import csv_text, number
from vqa_harness.data.tables.columns import Row
from vqa_harness.data.tables.json_rows import parse_json
from vqa_harness.data.tables.reading import read_table

__all__ = ["Row", "csv_text", "number", "parse_json", "read_table"]
