@hop
WITH near, v ORDER BY v.id LIMIT $limit
@hop_result
