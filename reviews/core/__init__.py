"""What every capability uses: access, locks, appending a receipt, background tasks and paging."""
