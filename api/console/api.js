// Calls the service as the signed-in user.

import { queryString, refresh, route, times } from "./route.js";

const TOKEN = "erstwhile.session";
const ROLES = ["reader", "writer", "reviewer", "admin"];

export const session = { me: null, space: null };
export const isSignedIn = () => Boolean(localStorage.getItem(TOKEN));
export const has = (role) => ROLES.indexOf(session.me.role) >= ROLES.indexOf(role);
// A write changes the present record, so none is offered while an earlier one is shown.
export const mayWrite = (role) => has(role) && !route.query.known_at;

async function send(method, path, body, secret) {
  const headers = { Authorization: `Bearer ${secret ?? localStorage.getItem(TOKEN)}` };
  const reply = await fetch(`..${path}`, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  if (reply.ok) return reply;
  if (reply.status === 401 && !secret) signOut();
  const problem = await reply.json().catch(() => ({ detail: reply.statusText }));
  throw Object.assign(new Error(problem.detail), { status: reply.status, code: problem.code });
}

// A number that JavaScript cannot hold keeps its digits.
export const parse = (text) =>
  JSON.parse(text, (_, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && context ? JSON.rawJSON(context.source) : value,
  );

export const call = async (...request) => parse(await (await send(...request)).text());

const inSpace = (path) => `/v1/spaces/${encodeURIComponent(route.space)}${path}`;
export const one = (path, id) => `${path}/${encodeURIComponent(id)}`;
export const getNow = (path, query = {}) => call("GET", inSpace(path) + queryString(query));
export const get = (path, query = {}) => getNow(path, { ...times(), ...query });
export const post = (path, body) => call("POST", inSpace(path), body);

export async function download(path, query) {
  const reply = await send("GET", inSpace(path) + queryString({ ...times(), ...query }));
  const link = document.createElement("a");
  link.download = reply.headers.get("Content-Disposition").match(/filename="(.*)"/)[1];
  link.href = URL.createObjectURL(await reply.blob());
  link.click();
  URL.revokeObjectURL(link.href);
}

// The key itself is not kept: it is traded for a session that expires.
export async function signIn(path, secret) {
  if (!/^[ -~]+$/.test(secret)) throw new Error("A key has only plain letters, digits and marks.");
  localStorage.setItem(TOKEN, (await call("POST", `/console/${path}`, undefined, secret)).token);
  session.me = null;
}

export function signOut() {
  if (!isSignedIn()) return;
  localStorage.removeItem(TOKEN);
  session.me = null;
  refresh();
}
