"""Read a clinic's sheet of patients, dates and scales, and write CSV for spreadsheets."""
