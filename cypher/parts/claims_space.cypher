(n.space = $space OR n.key STARTS WITH $prefix OR n.page STARTS WITH $prefix OR n.lookup STARTS WITH $prefix)
