// Of every space, since an export is restored under any name.
MATCH (n:Erasure)
RETURN properties(n) AS node
