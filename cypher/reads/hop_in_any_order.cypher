// With no order to keep, this stops at the limit however large a hub is.
@hop
WITH near, v LIMIT $limit
@hop_result
