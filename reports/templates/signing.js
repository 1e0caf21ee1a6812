// Makes the statement that `memaccept sign` would make, and signs it as OpenSSH's PROTOCOL.sshsig describes.
// All cryptography is the browser's own. `memaccept collect` checks every rule again.
"use strict";

const element = (name) => document.getElementById(`sign-${name}`);
const facts = JSON.parse(element("facts").textContent);

/** Something that the signer can put right, and the field to do it in. */
class Problem extends Error {
  constructor(message, field) {
    super(message);
    this.field = field;
  }
}

// SSH's formats

const utf8 = (text) => new TextEncoder().encode(text);
const join = (...parts) => Uint8Array.from(parts.flatMap((part) => [...new Uint8Array(part)]));
const toBase64 = (bytes) => btoa(String.fromCharCode(...new Uint8Array(bytes)));
const fromBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
const uint32 = (number) => Uint8Array.of(number >>> 24, number >>> 16, number >>> 8, number);
const sshString = (bytes) => join(uint32(bytes.byteLength), bytes);
const sshText = (text) => sshString(utf8(text));
const sshEd25519 = (bytes) => join(sshText("ssh-ed25519"), sshString(bytes));

async function fingerprintOf(publicKey) {
  const digest = await crypto.subtle.digest("SHA-256", sshEd25519(publicKey));
  return `SHA256:${toBase64(digest).replaceAll("=", "")}`;
}

async function sshSignature(key, namespace, message) {
  const reserved = "";
  const purpose = join(sshText(namespace), sshText(reserved), sshText("sha512"));
  const signed = join(utf8("SSHSIG"), purpose, sshString(await crypto.subtle.digest("SHA-512", message)));
  const signature = sshEd25519(await crypto.subtle.sign("Ed25519", key.privateKey, signed));
  const blob = join(utf8("SSHSIG"), uint32(1), sshString(sshEd25519(key.publicKey)), purpose, sshString(signature));
  const lines = toBase64(blob).match(/.{1,70}/g);
  return ["-----BEGIN SSH SIGNATURE-----", ...lines, "-----END SSH SIGNATURE-----", ""].join("\n");
}

// The key file. People keep it for years, so other algorithms or another count of iterations need another `format`.

const KEY_KIND = "memaccept-private-key";

async function cipherKey(passphrase, salt) {
  const secret = await crypto.subtle.importKey("raw", utf8(passphrase.normalize("NFKC")), "PBKDF2", false, ["deriveKey"]);
  const slowly = { name: "PBKDF2", hash: "SHA-256", iterations: 1_000_000, salt };
  return crypto.subtle.deriveKey(slowly, secret, { name: "AES-GCM", length: 256 }, false, ["encrypt", "decrypt"]);
}

async function newKeyFile(passphrase) {
  const pair = await crypto.subtle.generateKey("Ed25519", true, ["sign", "verify"]);
  const publicKey = await crypto.subtle.exportKey("raw", pair.publicKey);
  const salt = crypto.getRandomValues(new Uint8Array(16));
  const iv = crypto.getRandomValues(new Uint8Array(12));
  const locked = await crypto.subtle.encrypt(
    { name: "AES-GCM", iv, additionalData: publicKey },
    await cipherKey(passphrase, salt),
    await crypto.subtle.exportKey("pkcs8", pair.privateKey),
  );
  const file = {
    warning: "This is your private signing key. Keep it, and never send it to anyone.",
    kind: KEY_KIND,
    format: 1,
    public_key: toBase64(publicKey),
    salt: toBase64(salt),
    iv: toBase64(iv),
    locked_key: toBase64(locked),
  };
  return `${JSON.stringify(file, null, 2)}\n`;
}

function partsOfKeyFile(text) {
  try {
    const file = JSON.parse(text);
    if (file.kind === KEY_KIND && file.format === 1) {
      return [file.public_key, file.salt, file.iv, file.locked_key].map(fromBase64);
    }
  } catch {
    // A file that can't be parsed gets the same advice as one of another kind.
  }
  throw new Problem("That is not a key file that this page can open. Choose the one whose name starts with DO-NOT-SEND.", "key-file");
}

async function openKey(text, passphrase) {
  const [publicKey, salt, iv, locked] = partsOfKeyFile(text);
  const cipher = { name: "AES-GCM", iv, additionalData: publicKey };
  const unlocked = await crypto.subtle.decrypt(cipher, await cipherKey(passphrase, salt), locked).catch(() => {
    throw new Problem("That passphrase doesn't open this key file. Try again. If it is lost, make a new key and tell the auditor.", "passphrase");
  });
  const privateKey = await crypto.subtle.importKey("pkcs8", unlocked, "Ed25519", false, ["sign"]);
  return { privateKey, publicKey, fingerprint: await fingerprintOf(publicKey) };
}

// The statement, under the rules of statement.py, signing.py and inputs/signers.py

const characters = (text) => [...text].length;
const person = (identity) => identity.normalize("NFKC").toUpperCase().toLowerCase();
// JavaScript's own trim() has another idea of white space than the kit.
const stripped = (text) => text.toWellFormed().replace(/^\p{White_Space}+|\p{White_Space}+$/gu, "");

function expectIdentity(identity) {
  if (!identity) throw new Problem("Type your email address.", "identity");
  if (/^-|[*?!,"]| {2}|(?! )[\p{C}\p{Z}]/u.test(identity)) {
    throw new Problem("An address or name can't start with - or hold * ? ! , \" double spaces or hidden characters.", "identity");
  }
  const percentEncoded = identity.replace(/[^\w.~@+-]/gu, (character) => "%XX".repeat(utf8(character).length));
  if (percentEncoded.length > facts.limits.identity) throw new Problem("That address or name is too long.", "identity");
}

function statementOf({ identity, role, decision, note }) {
  expectIdentity(identity);
  if (!new RegExp(facts.role_pattern).test(role) || role.length > facts.limits.role) {
    throw new Problem(`Type your role in up to ${facts.limits.role} small letters, digits and hyphens, such as security.`, "role");
  }
  if (!(decision in facts.decisions)) throw new Problem("Choose what you decide.");
  if (decision === "accept-with-conditions" && !note) throw new Problem("Write your conditions in the note.", "note");
  if (characters(note) > facts.limits.note) {
    throw new Problem(`The note has ${characters(note)} characters, and may have ${facts.limits.note}.`, "note");
  }
  const { sha256sums, run_id, verdict } = facts;
  const date = new Date().toISOString().replace(/\.\d+Z$/, "Z");
  return { kind: "signoff", format: 1, sha256sums, run_id, verdict, identity, role, decision, note, date };
}

function expectRoom(identity, key) {
  const earlier = facts.signed.find((each) => each.key === key.fingerprint || person(each.identity) === person(identity));
  if (earlier) {
    throw new Problem(`This person or key has already signed, as ${earlier.identity}. To change that decision, ask the auditor to remove it and to send a new page.`);
  }
  if (facts.signed.length >= facts.limits.signoffs) throw new Problem("This report can take no more signatures.");
}

/** In ASCII, which mail leaves alone. returned.py reads it. */
async function returnedFile(statement, key) {
  const content = `${JSON.stringify(statement, null, 2)}\n`;
  const signature = await sshSignature(key, `memaccept-${statement.role}`, utf8(content));
  const ascii = content.replace(/[\x7f-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return `A signed decision, for \`memaccept collect\`. Send it back unchanged.\n\n${ascii}${signature}`;
}

// The forms

let signingKey = null;

const chosen = (name) => document.querySelector(`#sign [name=${name}]:checked`)?.value;

/** The line of the plan that the signer chose. What it leaves open, they type. */
const chosenSigner = () => facts.required[chosen("signer")] ?? {};
const hasChosenSigner = () => facts.required.length === 0 || chosen("signer") !== undefined;

function showWhatApplies() {
  const isNew = chosen("key") === "new";
  element("new-key").hidden = !isNew;
  element("kept-key").hidden = isNew;
  element("key-button").textContent = isNew ? "Make my key, and save it" : "Open my key";
  element("identity-field").hidden = !hasChosenSigner() || Boolean(chosenSigner().identity);
  element("role-field").hidden = !hasChosenSigner() || Boolean(chosenSigner().role);
}

function replace(shown, next) {
  element(shown).hidden = true;
  element(next).hidden = false;
  element(next).focus();
}

function save(link, name, text, type) {
  link.download = name;
  link.href = URL.createObjectURL(new Blob([text], { type }));
  link.click();
}

async function makeKey() {
  const passphrase = element("new-passphrase").value;
  if (characters(stripped(passphrase)) < facts.limits.passphrase) {
    throw new Problem(`The passphrase needs at least ${facts.limits.passphrase} characters.`, "new-passphrase");
  }
  if (passphrase !== element("repeated-passphrase").value) {
    throw new Problem("The two passphrases differ. Type them again.", "new-passphrase");
  }
  const file = await newKeyFile(passphrase);
  const key = await openKey(file, passphrase);
  const name = `DO-NOT-SEND-private-key-${new Date().toISOString().slice(0, 10)}.memaccept-key`;
  save(element("key-link"), name, file, "application/octet-stream");
  return key;
}

async function openKeptKey() {
  const [file] = element("key-file").files;
  if (!file) throw new Problem("Choose your key file.", "key-file");
  return openKey(await file.slice(0, 4096).text(), element("passphrase").value);
}

async function readyKey() {
  const isNew = chosen("key") === "new";
  signingKey = isNew ? await makeKey() : await openKeptKey();
  for (const input of document.querySelectorAll("#sign [type=password]")) input.value = "";
  element("key-fingerprint").textContent = signingKey.fingerprint;
  element("key-saved").hidden = !isNew;
  replace("key-form", "key-ready");
}

async function sign() {
  const key = signingKey;
  if (!key) throw new Problem("First make or open your key, in step 1.");
  if (!hasChosenSigner()) throw new Problem("Choose who you are.");
  const statement = statementOf({
    identity: chosenSigner().identity ?? stripped(element("identity").value),
    role: chosenSigner().role ?? stripped(element("role").value),
    decision: chosen("decision"),
    note: stripped(element("note").value),
  });
  const { identity, role, decision, note, run_id } = statement;
  expectRoom(identity, key);
  const name = `SEND-THIS-${decision}-${identity.slice(0, 60)}-${run_id}.txt`.replace(/[^\w.@-]/g, "_");
  save(element("link"), name, await returnedFile(statement, key), "text/plain");
  element("said").textContent = `Signed by ${identity} as ${role}: ${facts.decisions[decision]}.`;
  element("said-note").textContent = note;
  element("said-note").hidden = !note;
  element("file-name").textContent = name;
  element("fingerprint").textContent = key.fingerprint;
  replace("steps", "done");
}

function onSubmit(form, action) {
  const message = form.querySelector(".problem");
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.hasAttribute("aria-busy")) return; // A double click would make two keys.
    form.setAttribute("aria-busy", "true");
    message.textContent = "";
    try {
      await action();
    } catch (error) {
      message.textContent = error instanceof Problem ? error.message : `That didn't work, and nothing was signed: ${error}`;
      if (error.field) element(error.field).focus();
      message.scrollIntoView({ block: "nearest" });
    }
    form.removeAttribute("aria-busy");
  });
}

async function start() {
  try {
    await crypto.subtle.generateKey("Ed25519", false, ["sign", "verify"]);
  } catch {
    return; // The notice that this browser can't sign stays, as it does where no script runs.
  }
  onSubmit(element("key-form"), readyKey);
  onSubmit(element("form"), sign);
  element("steps").addEventListener("change", showWhatApplies);
  element("other-key").addEventListener("click", () => {
    signingKey = null;
    replace("key-ready", "key-form");
  });
  element("again").addEventListener("click", () => replace("done", "steps"));
  showWhatApplies();
  element("unable").hidden = true;
  element("steps").hidden = false;
}

start();
