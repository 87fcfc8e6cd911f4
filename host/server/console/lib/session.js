// Who is signed in, and what they may do. The server decides; this only keeps useless buttons off the screen.

import { get, path } from "./api.js";

export class Session {
  constructor({ user, most_upload_bytes, base_map }) {
    Object.assign(this, { user: user.name, role: user.role, maxUploadBytes: most_upload_bytes, baseMap: base_map });
  }

  get mayWrite() {
    return this.role !== "viewer";
  }

  owns({ owner }) {
    return this.role === "admin" || (this.mayWrite && owner === this.user);
  }

  /** `kind` is `jobs`, `data` or `plugins`. */
  async mayChange(kind, name, { owner }, signal) {
    if (this.role !== "user" || owner === this.user) return this.mayWrite;
    const { users } = await get(path`shares/${kind}/${name}`, signal);
    return [this.user, "everyone"].some((user) => users[user] === "write");
  }

  /** The full name of a data set that this user stores as `name`. */
  ownName(name) {
    return this.role === "user" ? `${this.user}:${name}` : name;
  }
}
