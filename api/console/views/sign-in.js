import { signIn } from "../api.js";
import { h, put } from "../dom.js";
import { failure, field } from "../parts.js";
import { refresh } from "../route.js";

export default function signInForm(refusal) {
  const problem = h("div", refusal && failure(refusal));
  const key = h("input", { type: "password", required: true, autofocus: true, autocomplete: "current-password" });
  const onsubmit = (event) => {
    event.preventDefault();
    signIn("sessions", key.value.trim()).then(refresh, (error) => put(problem, failure(error)));
  };
  return h(
    "main.lone",
    h("h1.brand", h("img", { src: "icon.svg", alt: "" }), "Erstwhile"),
    h("p.quiet", "What was true then, what was known then, and why."),
    h("form.panel", { onsubmit }, field("Key", key), problem, h("button.primary", "Sign in")),
    h("p.quiet", "Or run ", h("code", "kg console"), " for a link that signs you in."),
  );
}
