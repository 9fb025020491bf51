// The command that accepts the ticked files. It names them by path, unless that makes it too long.
const review = byId("review");
const fits = (text) => text.length <= review.dataset.longestLine;

// In the order of their paths, which is that of the report's files.
const usualFiles = (group) => filesOf(group).filter((file) => file.matches('[data-taken-by~="group"]'));
const byPath = (file) => file.dataset.choice;
const byDigest = (file) => byPath(file).replace(/^--file \S+ --expect (\w+)$/, "--file $1 --expect $1");

// The positions of the ticked files, as in `1-41+43-700`. PowerShell would split a word at a comma.
function positions(files, ticked) {
  const marks = files.map((file) => (ticked.has(file) ? "x" : " ")).join("");
  const range = ({ index, 0: run }) => (run.length > 1 ? `${index + 1}-${index + run.length}` : index + 1);
  return [...marks.matchAll(/x+/g)].map(range).join("+");
}

const commandWith = (flags) => [review.dataset.start, ...flags, review.dataset.end].filter(Boolean).join(" ");

// The flags for a group's ticked files. Each choice ends in the digest of the bytes on this page.
function choicesIn(group, ticked, { isTerse }) {
  const spell = isTerse ? byDigest : byPath;
  const usual = usualFiles(group);
  const odd = all(".odd .file", group).filter((file) => ticked.has(file));
  const taken = filesOf(group).filter((file) => ticked.has(file) && !odd.includes(file));
  let choices = taken.map(spell);
  if (usual.length && taken.length === usual.length) choices = [group.dataset.choice];
  else if (usual.length && taken.length && isTerse) {
    const part = group.dataset.choice.replace(" --expect", `:${positions(usual, ticked)} --expect`);
    if (fits(commandWith([part, "--delete"]))) choices = [part];
  }
  return [...choices, ...odd.map(spell)];
}

// If even the terse form is too long, the choices are spread over several commands.
function acceptCommands(ticked) {
  if (!review.dataset.start || !ticked.size) return [];
  const deleting = [...ticked].some((file) => "deletes" in file.dataset) ? "--delete" : "";
  const spelled = (choices) => commandWith([...choices, deleting]);
  const choices = (isTerse) => all(".group").flatMap((group) => choicesIn(group, ticked, { isTerse }));
  const plain = spelled(choices(false));
  if (fits(plain)) return [plain];
  const lines = [];
  for (const choice of choices(true)) {
    if (lines.length && fits(spelled([...lines.at(-1), choice]))) lines.at(-1).push(choice);
    else lines.push([choice]);
  }
  return lines.map(spelled);
}

function showCommand(ticked) {
  const commands = acceptCommands(new Set(ticked));
  byId("accept").textContent = commands.join("\n");
  byId("accept").parentElement.hidden = !commands.length;
  byId("several").hidden = commands.length < 2;
  review.querySelector(".copy").textContent = "Copy";
}
