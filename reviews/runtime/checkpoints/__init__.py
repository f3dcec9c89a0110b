"""What LangGraph stores in our database: saving, loading, searching and erasing it."""
