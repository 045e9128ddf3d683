"""The statistics: functions of arrays and tables, which draw and write nothing."""
