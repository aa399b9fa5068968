// The merges and mentions that have been recorded or proposed for these entities, whether or not they still count.
UNWIND $ids AS id
MATCH (n:Claim {subject: id})
WHERE n.space = $space AND n.about IN ["merge", "link", "amendment"]
RETURN properties(n) AS node
