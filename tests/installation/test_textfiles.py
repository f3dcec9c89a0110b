"""Marks that Windows tools leave at the ends of a file are no part of its text."""

from reviews.batches.batch_files import read_batch
from reviews.runtime.configfiles import read_env


def test_a_ctrl_z_at_the_end_is_no_part_of_the_last_value(tmp_path):
    (tmp_path / ".env").write_text("REGION=eu\nAPI_KEY=secret\x1a")
    assert read_env(tmp_path / ".env") == {"REGION": "eu", "API_KEY": "secret"}


def test_a_second_byte_order_mark_is_no_part_of_the_first_heading(tmp_path):
    (tmp_path / "rows.csv").write_text("\ufeffamount\n5\n", encoding="utf-8-sig")
    assert [row.input for row in read_batch(tmp_path / "rows.csv", {})] == [{"amount": "5"}]
