// Times are shown in the space's zone, which is also how the service reads one that has no offset.

import { session } from "./api.js";
import { h } from "./dom.js";

const formats = new Map();

export function stamp(instant) {
  const timeZone = session.space?.time_zone ?? "UTC";
  if (!formats.has(timeZone)) {
    formats.set(timeZone, new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" }));
  }
  return formats.get(timeZone).format(new Date(instant));
}

export const short = (instant) => stamp(instant).replace(/ 00:00:00$|:\d\d$/, "");
export const day = (instant) => stamp(instant).split(" ")[0];
export const when = (instant) => instant && h("time", { datetime: instant, title: instant }, short(instant));
export const period = (item) => item.period?.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, short);
export const daysAgo = (days) =>
  stamp(Date.now() - days * 86_400_000)
    .replace(" ", "T")
    .slice(0, -3);

// In milliseconds, with the microseconds as a fraction: changes can be less than a millisecond apart.
export function moment(instant, otherwise) {
  return instant ? Date.parse(instant) + Number(`0.${instant.match(/\.\d{3}(\d+)/)?.[1] ?? 0}`) : otherwise;
}
