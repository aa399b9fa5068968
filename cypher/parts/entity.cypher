// What the engine reads of an entity. `birth` is `recorded_from` as a number, which is much quicker to fetch.
{.id, .first_name, .birth, .states}
