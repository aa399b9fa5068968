@item
WITH item AS v
RETURN @version
