const { hash } = require('node:crypto');
const fs = require('node:fs');

/** The least that sees a change: each file's time, or its content where times mean nothing. */
module.exports = function lookAtFiles(folder, readsContent) {
  let sum = 0;
  for (const name of fs.readdirSync(folder)) {
    const file = `${folder}/${name}`;
    const stat = fs.lstatSync(file);
    if (stat.isDirectory()) sum += lookAtFiles(file, readsContent);
    else if (readsContent) sum += parseInt(hash('sha256', fs.readFileSync(file)).slice(0, 8), 16);
    else sum += Math.floor(stat.ctimeMs) % 1e9;
  }
  return sum;
};
