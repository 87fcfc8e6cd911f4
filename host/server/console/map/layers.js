// The result on the map: the shapes that are in sight, or the overview picture when they are too many.

import ol from "../vendor/ol.js";
import { toGeometry } from "./geometry.js";

const { Circle, Fill, Stroke, Style } = ol.style;

const MAX_FEATURES_DRAWN = 60_000;
const MAX_BYTES_DRAWN = 16 << 20;
/** With more features in sight than this, outlines would hide their colours. */
const MAX_FEATURES_OUTLINED = 10_000;

export class ResultLayers {
  #shapes = new ol.layer.VectorImage();
  #selection = new ol.layer.Vector({ source: new ol.source.Vector(), style: selectionStyles() });
  #drawn = { blocks: new Set() };
  #updates = 0;

  constructor(source, overviewUrl, projection) {
    this.source = source;
    const picture = new ol.source.ImageStatic({ url: overviewUrl, imageExtent: source.frame, projection });
    this.overview = new ol.layer.Image({ source: picture });
    this.all = [this.overview, this.#shapes, this.#selection];
  }

  setOpacity(opacity) {
    for (const layer of [this.overview, this.#shapes]) layer.setOpacity(opacity);
  }

  select(shape) {
    this.#selection.getSource().clear();
    if (shape) this.#selection.getSource().addFeature(new ol.Feature(toGeometry(shape)));
  }

  /**
   * Draws what lies in `extent`. Returns the set of the colouring's entries that were used, "overview" if there is too
   * much to draw, or "overtaken" if a later update has begun.
   */
  async update(extent, resolution, colouring) {
    const turn = ++this.#updates;
    const [blocks, level] = [this.source.blocksIn(extent), this.source.levelFor(devicePixelRatio / resolution)];
    const count = blocks.reduce((sum, block) => sum + block.features, 0);
    const bytes = blocks.reduce((sum, block) => sum + block.shapes[level][1], 0);
    const isTooMuch = blocks.length > 1 && (count > MAX_FEATURES_DRAWN || bytes > MAX_BYTES_DRAWN);
    const isOutlined = count <= MAX_FEATURES_OUTLINED;
    const drawn = this.#drawn;
    const isDrawn =
      drawn.level >= level &&
      drawn.colouring === colouring &&
      drawn.isOutlined === isOutlined &&
      blocks.every((block) => drawn.blocks.has(block));
    if (!isTooMuch && !isDrawn) {
      const features = await this.#features(blocks, level, colouring, isOutlined);
      if (turn !== this.#updates) return "overtaken";
      this.#shapes.setSource(new ol.source.Vector({ features }));
      this.#drawn = { blocks: new Set(blocks), level, colouring, isOutlined };
    }
    this.overview.setVisible(isTooMuch);
    this.#shapes.setVisible(!isTooMuch);
    if (isTooMuch) return "overview";
    return new Set(
      this.#shapes
        .getSource()
        .getFeaturesInExtent(extent)
        .map((feature) => feature.get("entry")),
    );
  }

  async #features(blocks, level, colouring, isOutlined) {
    const [shapes, rows] = await Promise.all([
      this.source.shapes(blocks, level),
      colouring.needsRows && this.source.rows(blocks),
    ]);
    const styles = new Map(colouring.entries.map((entry) => [entry, stylesOf(entry.color, isOutlined)]));
    return shapes.flatMap((shapesOfBlock, block) =>
      shapesOfBlock.map((shape, index) => {
        const entry = colouring.entryOf(shape, rows[block]?.[index]);
        const feature = new ol.Feature({ geometry: toGeometry(shape), entry });
        feature.setStyle(styles.get(entry)[shape.draw]);
        return feature;
      }),
    );
  }
}

function stylesOf(color, isOutlined) {
  // An edge of its own colour keeps a polygon visible when it is smaller than a pixel.
  const [fill, stroke] = [
    new Fill({ color }),
    new Stroke({ color: isOutlined ? "rgba(15, 25, 45, 0.45)" : color, width: 0.7 }),
  ];
  return {
    polygons: new Style({ fill, stroke }),
    lines: new Style({ stroke: new Stroke({ color, width: 1.8 }) }),
    points: new Style({ image: new Circle({ radius: 3.5, fill, stroke }) }),
  };
}

function selectionStyles() {
  const strokes = [new Stroke({ color: "#ffffff", width: 5 }), new Stroke({ color: "#d6246e", width: 2.5 })];
  return strokes.map((stroke) => new Style({ stroke, image: new Circle({ radius: 6, stroke }) }));
}
