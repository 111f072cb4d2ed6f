import { packEverything } from "./packaging/tarballs.mjs";
import { build, install } from "./setup.mjs";

install();
build();
const { folder, command } = packEverything();
console.log(`The tarballs are in ${folder}. To install the command, or some of the packages:

  npm install --global ${command}
  node ${folder}/install.mjs tts testing`);
