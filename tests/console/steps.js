// What many tests do on a page, and the files that they upload.

export const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();

export const follow = (scope, name) => scope.getByRole("link", { name, exact: true }).click();

export const untilState = (page, state) => page.locator(`.heading .state.${state}`).waitFor();

/** A field of a form, with its notes and its fault. */
export const fieldOf = (page, title) => page.locator(".field").filter({ has: page.getByText(title, { exact: true }) });

export const controlOf = (page, title) => page.getByLabel(title, { exact: true });

export async function uploadAs(page, option, files) {
  await page.getByLabel(`Upload ${option}`).setInputFiles(files);
  const select = page.getByRole("combobox", { name: new RegExp(`^${option}$`, "i") });
  await select.and(page.locator(":valid")).waitFor();
}

/** Returns the map once it has been drawn. */
export async function drawnMap(page) {
  const map = page.locator('.viewport[aria-busy="false"]');
  await map.waitFor();
  return map;
}

export const file = (name, content = "") => ({
  name,
  mimeType: "application/octet-stream",
  buffer: Buffer.from(content),
});

export const feature = (properties, type, coordinates) => ({
  type: "Feature",
  properties,
  geometry: { type, coordinates },
});

export const ring = (left, bottom, side) =>
  [0, 1, 2, 3, 0].map((corner) => [left + side * [0, 1, 1, 0][corner], bottom + side * [0, 0, 1, 1][corner]]);

export const box = (properties, ...place) => feature(properties, "Polygon", [ring(...place)]);

/** A GeoJSON file to upload. */
export const layer = (name, features, more = {}) =>
  file(name, JSON.stringify({ type: "FeatureCollection", ...more, features }));

export const square = (name, properties = {}) => layer(name, [box(properties, 1, 1, 1)]);
