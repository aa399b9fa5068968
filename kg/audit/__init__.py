"""For those who check the record: the journal, exports, verification, repair and erasure."""
