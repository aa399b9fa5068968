import { call, one } from "../api.js";
import { h } from "../dom.js";
import { badge, button, choice, dialog, empty, field, heading, paged, panel, table } from "../parts.js";
import { queryString, refresh, route } from "../route.js";
import { when } from "../time.js";

const ROLES = { reader: "Reader", writer: "Writer", reviewer: "Reviewer", admin: "Admin" };

function reveal(key) {
  const secret = h("input", { readonly: true, value: key.secret, onfocus: () => secret.select() });
  dialog("Copy the secret", [h("p.quiet", "It is not shown again."), field("Secret", secret)], "Done", refresh);
}

function create() {
  const fields = [
    field("Name", h("input", { name: "name", autocomplete: "off" })),
    field("Role", choice("role", ROLES, "reader")),
    field("For", choice("reach", { one: `The space ${route.space}`, all: "Every space" }, "one")),
    field("Expires (optional)", h("input", { name: "expires_at", type: "date" })),
  ];
  dialog("New key", fields, "Create", async ({ name, role, reach, expires_at }) => {
    const spaces = reach === "all" ? { all_spaces: true } : { spaces: [route.space] };
    reveal(
      await call("POST", "/v1/keys", {
        role,
        ...spaces,
        name: name.trim() || undefined,
        expires_at: expires_at || undefined,
      }),
    );
  });
}

function row(key) {
  const path = one("/v1/keys", key.id);
  const ask = (action, about, work) =>
    button(`${action}…`, () => dialog(`${action} ${key.name ?? key.id}`, h("p", about), action, work, "danger"));
  return [
    [key.name, h("p.step", key.id)],
    key.role,
    key.spaces?.join(", ") ?? "every space",
    when(key.created_at),
    when(key.expires_at),
    key.revoked_at
      ? badge("revoked", "rejected")
      : h(
          "div.actions",
          ask("Rotate", "It gets a new secret, and the old one stops working.", () =>
            call("POST", `${path}/rotation`, {}).then(reveal),
          ),
          ask("Revoke", "It stops working at once, and for good.", () => call("DELETE", path).then(refresh)),
        ),
  ];
}

export default function keys() {
  const show = (items) => table(["Key", "Role", "For", "Made", "Expires", ""], items.map(row));
  return [
    heading(
      "Keys",
      "Give each agent and each reviewer a key, so that the journal tells them apart.",
      button("New key…", create, "button.primary"),
    ),
    panel(
      "Keys",
      paged((cursor) => call("GET", `/v1/keys${queryString({ cursor })}`), show, empty("Only the admin key")),
    ),
  ];
}
