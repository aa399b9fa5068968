@named
