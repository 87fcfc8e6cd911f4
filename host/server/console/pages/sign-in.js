import { hasToken, setToken } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { notice } from "../lib/widgets.js";

export function signInPage(onToken) {
  const input = h("input", { id: "token", type: "password", required: true, autofocus: true, pattern: " *[!-~]+ *" });
  const onsubmit = (event) => {
    event.preventDefault();
    setToken(input.value.trim());
    onToken();
  };
  const form = h(
    "form.card.sign-in",
    { onsubmit },
    h("h1", {}, "Sign in"),
    h("p.muted", {}, "Open the link that ", h("code", {}, "taskbag serve"), " printed, or enter the server's token."),
    hasToken() && notice("bad", "The server does not accept that token."),
    h("div.field", {}, h("label", { for: "token" }, "Token"), input),
    h("button.primary", {}, "Sign in"),
  );
  return [form];
}
