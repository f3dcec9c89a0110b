"""The admin writes times as the other pages do."""

DATETIME_FORMAT = "j M Y, H:i"
TIME_FORMAT = "H:i"
