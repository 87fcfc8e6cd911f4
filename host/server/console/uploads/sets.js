// Sorting the files that a user picks into data sets. All that it knows of formats comes from the plugins' manifests.

const extension = (name) => name.split(".").pop().toLowerCase();
const withoutExtension = (name) =>
  name
    .normalize()
    .toLowerCase()
    .replace(/\.[^.]*$/, "");
const hasEnding = (name, endings) => endings.some((ending) => name.toLowerCase().endsWith(`.${ending.toLowerCase()}`));

/** `a.dbf` has the stem of `a.shp`, and `a.xsd` that of `a.gml.gz`. */
const sharesStem = (name, main) =>
  [main, main.replace(/\.gz$/i, "")].map(withoutExtension).includes(withoutExtension(name));

/** As `a.shp.xml` describes `a.shp`. */
const describes = (name, main) => withoutExtension(name) === main.normalize().toLowerCase() && extension(name) !== "gz";

export class FileRules {
  /** `inputs` are the options that the files are for. `allInputs` also say which endings main files have. */
  constructor(inputs, allInputs = inputs) {
    this.inputs = inputs;
    this.companions = inputs.flatMap((option) => option.companions);
    this.extensions = allInputs.flatMap((option) => option.extensions);
  }

  isCompanionOf(name, main) {
    const takesIt = ({ companions, companion_exceptions }) =>
      companions.some((ending) => hasEnding(name, [ending]) && !hasEnding(main, companion_exceptions[ending] ?? []));
    return sharesStem(name, main) && !hasEnding(main, this.companions) && this.inputs.some(takesIt);
  }

  /**
   * Returns `sets`, each a main file followed by its companions; the `strays`, which are companions of no picked file;
   * and the files to be `leftOut`, such as the indexes and styles that other programs keep beside a layer.
   */
  sort(files) {
    const others = files.filter((file) => !hasEnding(file.name, this.companions));
    const known = others.filter((file) => hasEnding(file.name, this.extensions));
    const isSideFile = (file) =>
      known.some(
        (main) => describes(file.name, main.name) || (!known.includes(file) && sharesStem(file.name, main.name)),
      );
    const mains = others.filter((file) => !isSideFile(file));
    const sets = mains.map((main) => [main, ...files.filter((file) => this.isCompanionOf(file.name, main.name))]);
    const taken = new Set(sets.flat());
    const strays = files.filter((file) => !taken.has(file) && hasEnding(file.name, this.companions));
    return { sets, strays, leftOut: others.filter((file) => !taken.has(file)) };
  }
}

export const namesOf = (files) => files.map((file) => file.name).join(", ");
