// Finding a jaxlint to run. In an untrusted workspace, nothing that the project brings may run.
const { execFile } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { promisify } = require('node:util');
const vscode = require('vscode');

const IS_WINDOWS = process.platform === 'win32';
const PROGRAM = IS_WINDOWS ? 'jaxlint.exe' : 'jaxlint';
const PROBE_MILLISECONDS = 30000;

class NotFound extends Error {}

/** The Python extension's environments, or undefined if that extension is not installed. */
async function pythonEnvironments() {
  const extension = vscode.extensions.getExtension('ms-python.python');
  return (await extension?.activate())?.environments;
}

/** The interpreter that is selected for the workspace, if there is one that may be run. */
async function selectedPython(log) {
  if (!vscode.workspace.isTrusted) return undefined;
  try {
    const environments = await pythonEnvironments();
    const selected = environments?.getActiveEnvironmentPath(firstFolder());
    return selected && (await environments.resolveEnvironment(selected))?.executable.uri?.fsPath;
  } catch (error) {
    log.warn(`The Python extension gave no interpreter: ${error.message}`);
    return undefined;
  }
}

function firstFolder() {
  return vscode.workspace.workspaceFolders?.[0]?.uri;
}

/** Where to run. Version managers and Python itself take code from the working directory. */
function workingDirectory() {
  return (vscode.workspace.isTrusted && firstFolder()?.fsPath) || __dirname;
}

function isInWorkspace(file) {
  return (vscode.workspace.workspaceFolders ?? []).some(({ uri }) =>
    [path.resolve, fs.realpathSync].some((spell) => {
      const relative = path.relative(spell(uri.fsPath), spell(file));
      return relative.split(path.sep)[0] !== '..' && !path.isAbsolute(relative);
    }),
  );
}

function onPath(name) {
  return (process.env.PATH ?? '')
    .split(path.delimiter)
    .filter((folder) => path.isAbsolute(folder))
    .map((folder) => path.join(folder, name));
}

function configuredFiles(setting) {
  if (setting === path.basename(setting)) return onPath(setting === 'jaxlint' ? PROGRAM : setting);
  const folder = firstFolder()?.fsPath ?? os.homedir();
  const file = setting
    .replace(/^~(?=[\\/])/, os.homedir)
    .replace('${workspaceFolder}', () => folder);
  return [path.resolve(folder, file)];
}

/** Command lines that may start jaxlint, the best first. */
function candidates(setting, python) {
  const folder = firstFolder()?.fsPath;
  const local = folder ? [path.join(folder, '.venv', IS_WINDOWS ? 'Scripts' : 'bin', PROGRAM)] : [];
  const files = (setting ? configuredFiles(setting) : [...local, ...onPath(PROGRAM)])
    .filter((file) => fs.existsSync(file))
    .filter((file) => vscode.workspace.isTrusted || !isInWorkspace(file));
  // With -P, the project's own modules cannot stand in for jaxlint's.
  const inEnvironment = python && !setting ? [[python, '-P', '-m', 'jaxlint']] : [];
  return [...inEnvironment, ...files.map((file) => [file])];
}

/** Whether a command is this jaxlint. The unrelated one on PyPI has no language server. */
async function hasServer([command, ...args], log) {
  const options = { cwd: workingDirectory(), timeout: PROBE_MILLISECONDS, windowsHide: true };
  try {
    const { stdout } = await promisify(execFile)(command, [...args, 'server', '--help'], options);
    if (stdout.includes('language server')) return true;
    log.info(`${command} is another program named jaxlint`);
  } catch (error) {
    log.info(`${command} cannot run jaxlint: ${(error.stderr || error.message).trim()}`);
  }
  return false;
}

/** The command line that starts jaxlint. Throws a NotFound that tells the user what to do. */
async function locate(python, log) {
  const setting = vscode.workspace.getConfiguration('jaxlint').get('path');
  for (const candidate of candidates(setting, python)) {
    if (await hasServer(candidate, log)) return candidate;
  }
  if (setting)
    throw new NotFound(
      `The setting jaxlint.path is "${setting}", which is no jaxlint that can be run.`,
    );
  const searched = vscode.workspace.isTrusted
    ? `jaxlint was not found ${python ? `for ${python} or ` : ''}on PATH.`
    : 'jaxlint was not found on PATH, and environments are used only in a trusted workspace.';
  throw new NotFound(
    `${searched} To install it, run "${python ?? 'python'} -m pip install ." in a clone of jaxlint,` +
      ' with Python 3.11 or later. The package of that name on PyPI is an unrelated project.',
  );
}

module.exports = { NotFound, locate, pythonEnvironments, selectedPython, workingDirectory };
