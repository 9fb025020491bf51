// The command that accepts the ticked files.
const LONGEST_COMMAND = 8000; // characters; cmd.exe takes little more

const review = byId("review");

// The flags for a group's ticked files. Each choice ends in the digest of the bytes on this page.
function choicesIn(group, ticked) {
  const usual = all('.file[data-taken-by~="group"]', group);
  const isWhole = usual.length > 0 && usual.every((file) => ticked.has(file));
  const singles = all(".file", group).filter((file) => ticked.has(file) && !(isWhole && usual.includes(file)));
  return [...(isWhole ? [group] : []), ...singles].map((chosen) => chosen.dataset.choice);
}

function acceptCommand(ticked) {
  const { start, end } = review.dataset;
  if (!start || !ticked.size) return "";
  const deleting = [...ticked].some((file) => "deletes" in file.dataset) ? "--delete" : "";
  const spelled = (choices) => [start, ...choices, deleting, end].filter(Boolean).join(" ");
  const choices = all(".group").flatMap((group) => choicesIn(group, ticked));
  const byDigest = (choice) => choice.replace(/^--file \S+ --expect (\w+)$/, "--file $1 --expect $1");
  return spelled(spelled(choices).length > LONGEST_COMMAND ? choices.map(byDigest) : choices);
}

function showCommand(ticked) {
  byId("accept").textContent = acceptCommand(new Set(ticked));
  byId("accept").parentElement.hidden = !byId("accept").textContent;
  review.querySelector(".copy").textContent = "Copy";
}
