// The filters and the page of a long list, which are kept in the address.

import { h } from "./dom.js";
import { action } from "./widgets.js";

export class ViewState {
  /** Set this to what must happen after a change. */
  onChange = () => {};

  /** `names` are the filters. Whatever else the address has is dropped. */
  constructor(query, names, pageSize) {
    this.query = new URLSearchParams([...query].filter(([name]) => [...names, "offset"].includes(name)));
    this.pageSize = pageSize;
  }

  get(name) {
    return this.query.get(name) ?? "";
  }

  /** A changed filter starts again from the first page. */
  set(name, value) {
    this.query.delete("offset");
    if (value) this.query.set(name, value);
    else this.query.delete(name);
    const [place] = (location.hash || "#/jobs").split("?");
    history.replaceState(null, "", this.query.size > 0 ? `${place}?${this.query}` : place);
    return this.onChange();
  }

  /** `titles` maps each value of the filter to its words. */
  select(name, title, titles) {
    const options = Object.entries(titles).map(([value, text]) =>
      h("option", { value, selected: value === this.get(name) }, text),
    );
    return h("select", { "aria-label": title, onchange: ({ target }) => this.set(name, target.value) }, options);
  }

  /** `nextOffset` is null on the last page. */
  pageButtons(nextOffset) {
    const turn = (text, offset) => action("button", text, () => this.set("offset", offset));
    const previous = this.offset > 0 && turn("Previous", Math.max(this.offset - this.pageSize, 0));
    return h("div.actions", {}, previous, nextOffset !== null && turn("Next", nextOffset));
  }

  get offset() {
    return Number(this.get("offset"));
  }
}
