// The map on a job's page. The map library is loaded only when there is a map to show.

import { h } from "../lib/dom.js";
import { empty, notice } from "../lib/widgets.js";
import { MapSource } from "./source.js";

const NO_LIBRARY =
  "This is only a picture, because the map library did not load. The server has it only if npm was installed when it was built.";

export function mapCard(resource, baseMap, signal) {
  const element = h("section.card.map", { "aria-label": "Map" }, empty("Loading the map…"));
  const open = async () => {
    const [source, module] = await Promise.all([
      MapSource.open(resource, signal),
      import("./view.js").catch(() => null),
    ]);
    if (source.directory.features === 0) return [empty("The result has no features")];
    const overview = await source.overview(signal);
    if (!module) return [notice("warn", NO_LIBRARY), h("img", { src: overview, alt: "The result" })];
    return new module.MapView(source, overview, baseMap, signal).elements();
  };
  open().then(
    (elements) => element.replaceChildren(...elements),
    (error) => element.replaceChildren(notice("bad", error.message)),
  );
  return element;
}
