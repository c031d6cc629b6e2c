// Starts `jaxlint server`, and starts it again when the environment, the setting or trust changes.
const vscode = require('vscode');
const { LanguageClient } = require('vscode-languageclient/node');
const {
  NotFound,
  locate,
  pythonEnvironments,
  selectedPython,
  workingDirectory,
} = require('./locate');

const FIX_ALL = 'source.fixAll.jaxlint';
const VERIFY = 'jaxlint.verify';
const SCHEMES = ['file', 'untitled', 'vscode-notebook-cell'];

let client;
let log;
let lastRestart = Promise.resolve();

async function start() {
  const python = await selectedPython(log);
  const [command, ...args] = await locate(python, log);
  log.info(`Starting ${[command, ...args].join(' ')} server`);
  client = new LanguageClient(
    'jaxlint',
    { command, args: [...args, 'server'], options: { cwd: workingDirectory() } },
    {
      documentSelector: SCHEMES.map((scheme) => ({ scheme, language: 'python' })),
      initializationOptions: { python, verify: vscode.workspace.isTrusted },
      outputChannel: log,
      // An older server does not know the option above.
      middleware: {
        executeCommand: (id, values, next) => vscode.workspace.isTrusted && next(id, values),
      },
    },
  );
  await client.start();
}

async function stop() {
  const running = client;
  client = undefined;
  await running
    ?.dispose()
    .catch((error) => log.warn(`The server did not stop in good order: ${error}`));
}

/** One restart at a time, so that two servers never run. */
function restart() {
  lastRestart = lastRestart
    .then(stop)
    .then(start)
    .catch((error) => void complain(error));
  return lastRestart;
}

async function complain(error) {
  const message =
    error instanceof NotFound ? error.message : `jaxlint did not start: ${error.message}`;
  log.error(message);
  const remedies = { 'Try Again': restart, 'Show Log': () => log.show() };
  remedies[await vscode.window.showErrorMessage(message, ...Object.keys(remedies))]?.();
}

async function actionsAtCursor(kind) {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return [];
  const { document, selection } = editor;
  return vscode.commands.executeCommand(
    'vscode.executeCodeActionProvider',
    document.uri,
    selection,
    kind,
  );
}

async function fixAll() {
  const isCell = vscode.window.activeTextEditor?.document.uri.scheme === 'vscode-notebook-cell';
  const [action] = await actionsAtCursor(isCell ? `notebook.${FIX_ALL}` : FIX_ALL);
  if (action) await vscode.workspace.applyEdit(action.edit);
}

async function verifyAtCursor() {
  const commands = (await actionsAtCursor()).map((action) =>
    action.command?.command ? action.command : action,
  );
  const verify = commands.find(({ command }) => command === VERIFY);
  if (verify) await vscode.commands.executeCommand(VERIFY, ...verify.arguments);
  else vscode.window.showInformationMessage('jaxlint: there is no finding to verify on this line.');
}

function activate(context) {
  log = vscode.window.createOutputChannel('jaxlint', { log: true });
  let following;
  // The Python extension may arrive later, or wake up only once the workspace is trusted.
  async function followPython() {
    const environments = vscode.workspace.isTrusted && (await pythonEnvironments().catch(() => {}));
    if (environments && !following) {
      following = environments.onDidChangeActiveEnvironmentPath(
        restart,
        null,
        context.subscriptions,
      );
    }
  }
  context.subscriptions.push(
    log,
    vscode.commands.registerCommand('jaxlint.fixAll', fixAll),
    vscode.commands.registerCommand('jaxlint.verifyAtCursor', verifyAtCursor),
    vscode.commands.registerCommand('jaxlint.restart', restart),
    vscode.commands.registerCommand('jaxlint.showLog', () => log.show()),
    vscode.workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration('jaxlint.path') && restart(),
    ),
    vscode.workspace.onDidGrantWorkspaceTrust(() => followPython().then(restart)),
    vscode.extensions.onDidChange(
      () => following || followPython().then(() => following && restart()),
    ),
  );
  followPython();
  restart();
}

module.exports = { activate, deactivate: () => lastRestart.then(stop) };
