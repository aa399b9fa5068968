// The nodes whose indexed key lies in a range.
MATCH (n:$$1)
WHERE n.$$2 > $after AND n.$$2 < $before
RETURN n.uid AS uid
