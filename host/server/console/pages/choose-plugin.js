import { path } from "../lib/api.js";
import { catalog, isInput } from "../lib/catalog.js";
import { h } from "../lib/dom.js";
import { heading } from "../lib/widgets.js";

/** The query goes on to the form. With an `input` in it, only the plugins that take one are shown. */
export async function choosePluginPage({ query, signal }) {
  const tile = ({ name, manifest }) =>
    h(
      "a.card.tile",
      { href: path`#/new/${name}` + (query.size > 0 ? `?${query}` : "") },
      h("h2", {}, name),
      h("p.muted", {}, manifest.about.split("\n\n")[0]),
    );
  const fits = ({ manifest }) => manifest && (!query.has("input") || manifest.options.some(isInput));
  const tiles = (await catalog(signal)).filter(fits).map(tile);
  const summary = query.has("input") ? "Choose a plugin to run on the result." : "Choose a plugin to run.";
  return [heading(query.has("cron") ? "New schedule" : "New job", summary), h("div.tiles", {}, tiles)];
}
