// Decoding the shapes of one block of a map view.

/** Returns `{ kind, draw, rings }` for each feature, where a ring is a list of points. */
export function decodeShapes(bytes, { levels, aspect, classes }, level) {
  const cells = levels[level];
  let position = 0;
  const next = () => {
    let value = 0;
    for (let shift = 0; position < bytes.length && shift < 32; shift += 7) {
      const byte = bytes[position++];
      value |= (byte & 127) << shift;
      if (byte < 128) return value >>> 0;
    }
    throw new Error("The map's shapes are damaged.");
  };
  const unzigzag = (value) => (value >>> 1) ^ -(value & 1);
  const features = [];
  while (position < bytes.length) {
    const [kind, rings] = [next(), []];
    let [x, y] = [0, 0];
    for (let ringsLeft = next(); ringsLeft > 0; ringsLeft--) {
      const ring = [];
      for (let pointsLeft = next(); pointsLeft > 0; pointsLeft--) {
        x += unzigzag(next());
        y += unzigzag(next());
        ring.push([(x / cells) * aspect, y / cells]);
      }
      rings.push(ring);
    }
    features.push({ kind, draw: classes[kind].draw ?? "polygons", rings });
  }
  return features;
}
