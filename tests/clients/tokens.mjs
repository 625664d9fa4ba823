// Prints how many o200k tokens a file holds.
import { readFileSync } from "node:fs";

import { countTokens } from "gpt-tokenizer/encoding/o200k_base";

console.log(String(countTokens(readFileSync(process.argv[2], "utf8"))));
