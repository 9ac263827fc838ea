"""Reports: runs become typed tables and plots, and those become a page, text or files."""
