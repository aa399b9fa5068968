// Shows the view that the address names.

import { call, isSignedIn, session, signIn } from "./api.js";
import { h, put } from "./dom.js";
import { empty, failure, later } from "./parts.js";
import { href, readAddress, refresh, route } from "./route.js";
import { shell } from "./shell.js";
import curation from "./views/curation.js";
import diff from "./views/diff.js";
import entity from "./views/entity.js";
import erasures from "./views/erasures.js";
import health from "./views/health.js";
import item from "./views/item.js";
import jobs from "./views/jobs.js";
import journal from "./views/journal.js";
import keys from "./views/keys.js";
import review from "./views/review.js";
import search from "./views/search.js";
import sessions from "./views/sessions.js";
import signInForm from "./views/sign-in.js";

const VIEWS = new Map(
  Object.entries({ curation, diff, entity, erasures, health, item, jobs, journal, keys, review, search, sessions }),
);
const app = document.getElementById("app");
let spaces = [];
let latest = 0;

async function redeemLink() {
  const code = location.hash.match(/^#code=(.+)/)?.[1];
  if (!code) return null;
  history.replaceState(null, "", "#/");
  return signIn("redemptions", code).catch((error) => error);
}

async function learnSession() {
  if (!session.me || !spaces.some((each) => each.name === route.space)) {
    [session.me, { items: spaces }] = await Promise.all([
      call("GET", "/console/me"),
      call("GET", "/v1/spaces?limit=1000"),
    ]);
  }
  if (!route.space && spaces.length) {
    const busiest = spaces.toSorted((a, b) => (b.recorded_at ?? "").localeCompare(a.recorded_at ?? ""))[0];
    history.replaceState(null, "", href("search", "", {}, busiest.name));
    readAddress();
  }
  session.space = spaces.find((each) => each.name === route.space);
}

function content() {
  if (!route.space)
    return empty(
      "There are no spaces yet",
      "Write something with `kg add`, or start the service with `kg serve --demo`.",
    );
  return VIEWS.get(route.view)?.() ?? empty("There is no such view");
}

async function show() {
  const turn = ++latest;
  const refusal = await redeemLink();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  if (!isSignedIn()) return put(app, signInForm(refusal));
  readAddress();
  try {
    await learnSession();
  } catch (error) {
    return turn === latest && put(app, h("main.lone", failure(error, refresh)));
  }
  if (turn !== latest) return;
  const focused = document.activeElement.id;
  const main = h("main", { tabindex: -1 }, later(content));
  put(app, shell(spaces, main));
  document.title = `${route.view} · ${route.space} · Erstwhile`;
  ((focused && document.getElementById(focused)) || main).focus({ preventScroll: true });
  scrollTo(0, 0);
}

// A shortcut presses the first control that declares it.
addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=checkbox]), select, textarea");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
  const control = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
    (each) => each.ariaKeyShortcuts === event.key,
  );
  if (!control) return;
  event.preventDefault();
  control[control.matches("input:not([type=checkbox])") ? "focus" : "click"]();
});
addEventListener("hashchange", show);
show();
