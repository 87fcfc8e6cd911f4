// The interactive map, with its legend and the attributes of what was clicked.

import { field } from "../form/field.js";
import { h, redraw } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { notice } from "../lib/widgets.js";
import ol from "../vendor/ol.js";
import { baseMapLayer } from "./base-map.js";
import { byClass, byField } from "./colourings.js";
import { ResultLayers } from "./layers.js";
import { featuresAt, legendEntry, pickedList } from "./picked.js";

const HINT = "Click a feature for its attributes. By keyboard: arrows move, + and − zoom, and Enter picks the centre.";
/** In CSS pixels: how far away a click still picks a point or a line, and the margin around the result. */
const [PICK_SLACK, MARGIN] = [6, 16];
/** The frame lies between 0 and 1, and the base map reaches this far around it. */
const SURROUNDINGS = [-1.5, -1.5, 2.5, 2.5];
const RESOLUTIONS = { maxResolution: 2 ** -7, minResolution: 2 ** -30 };
const OPACITY_OVER_BASE_MAP = 0.75;

export class MapView {
  #viewport = h("div.viewport", { tabindex: 0, role: "application", "aria-label": "Map", "aria-busy": "true" });
  #attributes = h("div.attributes", { "aria-live": "polite" }, h("p.muted", {}, HINT));
  #legend = h("div.legend");
  #remark = h("p.remark");
  #picks = 0;

  constructor(source, overviewUrl, baseMap, signal) {
    const projection = new ol.proj.Projection({ code: "frame", units: "m", extent: SURROUNDINGS });
    const base = baseMap && baseMapLayer(baseMap.tiles, source, projection);
    Object.assign(this, { source, credit: base && baseMap.credit, colouring: byClass(source) });
    this.layers = new ResultLayers(source, overviewUrl, projection);
    if (base) this.layers.setOpacity(OPACITY_OVER_BASE_MAP);
    this.view = new ol.View({
      projection,
      extent: source.frame,
      constrainOnlyCenter: true,
      enableRotation: false,
      multiWorld: true,
      ...RESOLUTIONS,
    });
    this.map = new ol.Map({
      target: this.#viewport,
      view: this.view,
      layers: [...(base ? [base] : []), ...this.layers.all],
      // The library's own controls write markup, which the page's policy forbids.
      controls: [],
      interactions: ol.interaction.defaults.defaults({ onFocusOnly: false }),
    });
    this.map.once("change:size", () => this.#fit());
    this.map.on("movestart", () => this.#viewport.setAttribute("aria-busy", "true"));
    this.map.on("moveend", () => this.#draw());
    this.map.on("singleclick", ({ coordinate }) => this.#pick(coordinate));
    const keys = {
      0: () => this.#fit(),
      Enter: () => this.#pick(this.view.getCenter()),
      Escape: () => this.#deselect(),
    };
    this.#viewport.onkeydown = (event) => event.ctrlKey || event.metaKey || keys[event.key]?.();
    signal.addEventListener("abort", () => this.map.dispose());
  }

  elements() {
    const { features, crs, fields } = this.source.directory;
    const tool = (name, sign, onclick) =>
      h("button", { type: "button", "aria-label": name, title: name, onclick }, sign);
    const tools = [
      tool("Zoom in", "+", () => this.view.adjustZoom(1)),
      tool("Zoom out", "−", () => this.view.adjustZoom(-1)),
      tool("Show the whole result", "Fit", () => this.#fit()),
    ];
    const options = [h("option", { value: "" }, "Class"), fields.map((name, value) => h("option", { value }, name))];
    const colourBy = h("select", { onchange: () => this.#colourBy(colourBy) }, options);
    const title = h("div", {}, h("h2", {}, count(features, "feature")), crs && h("p.muted", {}, crs));
    return [
      h(
        "div.stage",
        {},
        this.#viewport,
        h("div.tools", {}, tools),
        this.#remark,
        h("p.remark.credit", {}, this.credit),
      ),
      h("aside", {}, title, field("Colour by", "", colourBy), this.#legend, this.#attributes),
    ];
  }

  /** The frame holds whatever the inputs could have given, which may be far more than the result. */
  #fit() {
    const { createEmpty, extend } = ol.extent;
    const bounds = this.source.directory.blocks.reduce(
      (all, block) => extend(all, this.source.boundsOf(block)),
      createEmpty(),
    );
    this.view.fit(bounds, { size: this.map.getSize(), padding: Array(4).fill(MARGIN) });
  }

  async #colourBy(select) {
    const { value } = select;
    try {
      const colouring = value === "" ? byClass(this.source) : await byField(this.source, Number(value));
      if (value !== select.value) return;
      this.colouring = colouring;
      await this.#draw();
    } catch (error) {
      this.#remark.textContent = error.message;
    }
  }

  async #draw() {
    const { colouring } = this;
    try {
      const used = await this.layers.update(this.view.calculateExtent(), this.view.getResolution(), colouring);
      if (used === "overtaken") return;
      const isOverview = used === "overview";
      // The overview picture always has the plugin's colours.
      const entries = isOverview
        ? this.source.directory.classes.filter((entry) => entry.features !== 0)
        : colouring.entries.filter((entry) => used.has(entry));
      redraw(
        this.#legend,
        [...new Map(entries.map((entry) => [entry.name + entry.color, entry])).values()].map(legendEntry),
      );
      this.#remark.textContent = isOverview ? "Zoom in for exact shapes, and for colours by a field" : "";
    } catch (error) {
      this.#remark.textContent = error.message;
    }
    this.map.once("rendercomplete", () => this.#viewport.setAttribute("aria-busy", "false"));
    this.map.render();
  }

  async #pick(point) {
    const turn = ++this.#picks;
    try {
      const found = await featuresAt(this.source, point, PICK_SLACK * this.view.getResolution());
      if (turn !== this.#picks) return;
      this.layers.select(found[0]?.shape);
      const list = pickedList(found, this.source.directory, this.colouring, (shape) => this.layers.select(shape));
      this.#attributes.replaceChildren(
        ...list,
        h("p.muted", {}, `At ${this.source.place(point).map(number).join(" / ")}`),
      );
    } catch (error) {
      this.#attributes.replaceChildren(notice("bad", error.message));
    }
  }

  #deselect() {
    this.layers.select(null);
    this.#attributes.replaceChildren(h("p.muted", {}, HINT));
  }
}
