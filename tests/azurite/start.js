// Runs Azurite until standard input closes, so that it never outlives the tests, however they end.
process.stdin.on("end", () => process.exit()).resume();
require("azurite/dist/src/azurite.js");
