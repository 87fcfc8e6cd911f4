// Reading a map view (docs/reference/map-view.md) piece by piece, with range requests.
//
// Points are in the plane of the screen: the frame's longer side is 1 long, before x is scaled by its `aspect`.

import { getRange } from "../lib/api.js";
import { decodeShapes } from "./shapes.js";

export const MAP_TYPE = "application/vnd.taskbag.map";

const MAGIC = "TBMAP001";
const HEADER_BYTES = 12;
const MAX_DIRECTORY_BYTES = 64 << 20;
const MAX_CACHED_BYTES = 128 << 20;
/** Ranges with less than this between them are fetched as one. */
const SMALL_GAP_BYTES = 32 << 10;
const LARGE_REQUEST_BYTES = 4 << 20;

const parse = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

export class MapSource {
  #cache = new Map();
  #cachedBytes = 0;

  static async open(resource, signal) {
    const header = await getRange(resource, 0, HEADER_BYTES, signal);
    if (new TextDecoder().decode(header.subarray(0, MAGIC.length)) !== MAGIC) {
      throw new Error("The map is in a format that this console does not know.");
    }
    const length = new DataView(header.buffer).getUint32(MAGIC.length, true);
    if (length > MAX_DIRECTORY_BYTES) throw new Error("The map's directory is over the limit of 64 MiB.");
    const directory = parse(await getRange(resource, HEADER_BYTES, length, signal));
    const read = ([offset, size]) => getRange(resource, HEADER_BYTES + length + offset, size, signal);
    return new MapSource(directory, read);
  }

  constructor(directory, read) {
    this.directory = directory;
    this.read = read;
    this.unit = Math.max(...directory.size) || 1;
    this.frame = [0, 0, (directory.size[0] / this.unit) * directory.aspect, directory.size[1] / this.unit];
  }

  /** A point's coordinates in the map's own system. */
  place([x, y]) {
    const { origin, aspect } = this.directory;
    return [origin[0] + (x / aspect) * this.unit, origin[1] + y * this.unit];
  }

  /** Returns the address of the overview picture. */
  async overview(signal) {
    const url = URL.createObjectURL(new Blob([await this.read(this.directory.overview)], { type: "image/png" }));
    signal.addEventListener("abort", () => URL.revokeObjectURL(url));
    return url;
  }

  /** The coarsest level whose cell is no larger than a pixel. */
  levelFor(pixelsPerUnit) {
    const { levels } = this.directory;
    const level = levels.findIndex((cells) => cells >= pixelsPerUnit);
    return level < 0 ? levels.length - 1 : level;
  }

  /** The minimum x and y of a block, and then its maximum. */
  boundsOf(block) {
    const { levels, aspect } = this.directory;
    return block.bounds.map((cell, index) => (cell / levels[0]) * (index % 2 === 0 ? aspect : 1));
  }

  blocksIn([left, bottom, right, top]) {
    const meets = (bounds) => bounds[0] <= right && bounds[2] >= left && bounds[1] <= top && bounds[3] >= bottom;
    return this.directory.blocks.filter((block) => meets(this.boundsOf(block)));
  }

  /** Returns the features of each block, as `decodeShapes` gives them. */
  async shapes(blocks, level) {
    const pieces = await this.#pieces(blocks.map((block) => block.shapes[level]));
    return pieces.map((bytes) => decodeShapes(bytes, this.directory, level));
  }

  /** Returns the rows of each block. */
  async rows(blocks) {
    return (await this.#pieces(blocks.map((block) => block.rows))).map(parse);
  }

  async #pieces(ranges) {
    const pieces = new Map(ranges.map((range) => [range, this.#cache.get(range)]));
    for (const run of neighbours(ranges.filter((range) => !pieces.get(range)))) {
      const [[start], [lastOffset, lastLength]] = [run[0], run.at(-1)];
      const bytes = await this.read([start, lastOffset + lastLength - start]);
      for (const range of run) {
        pieces.set(range, bytes.slice(range[0] - start, range[0] - start + range[1]));
        this.#keep(range, pieces.get(range));
      }
    }
    return ranges.map((range) => pieces.get(range));
  }

  #keep(range, piece) {
    if (!this.#cache.has(range)) this.#cachedBytes += piece.length;
    this.#cache.set(range, piece);
    for (const [oldest, { length }] of this.#cache) {
      if (this.#cachedBytes <= MAX_CACHED_BYTES) break;
      this.#cache.delete(oldest);
      this.#cachedBytes -= length;
    }
  }
}

/** Splits ranges into runs that one request can fetch. */
function* neighbours(ranges) {
  let [run, start, end] = [[], 0, 0];
  for (const range of ranges) {
    const [offset, length] = range;
    if (run.length > 0 && (offset < end || offset - end > SMALL_GAP_BYTES || end - start > LARGE_REQUEST_BYTES)) {
      yield run;
      run = [];
    }
    if (run.length === 0) start = offset;
    run.push(range);
    end = offset + length;
  }
  if (run.length > 0) yield run;
}
