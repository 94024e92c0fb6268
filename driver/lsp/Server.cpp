// The server only keeps the editor's texts. Each check and each request is a job, in a process forked from it.
//
// So a job sees the files as they were when it was asked, an edit can end a check at once, and a fault of the compiler
// costs one answer. What a job interns goes with its process, so the server does not grow.
#include "driver/lsp/Server.h"

#include "driver/Failure.h"
#include "driver/lsp/Features.h"
#include "driver/lsp/Job.h"

#include <deque>
#include <list>
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

namespace talus::lsp {
namespace {

using driver::TextList;

constexpr size_t mostRequestsAtOnce = 4;
constexpr unsigned secondsForRequest = 120;

struct Feature {
  std::string_view method;
  json::Value (*answer)(const Request&);
  /// Its field among the server's capabilities, and that field's JSON.
  llvm::StringRef capability, settings = "true";
};

constexpr Feature features[] = {
    {"textDocument/hover", hover, "hoverProvider"},
    {"textDocument/completion", completion, "completionProvider", R"({"triggerCharacters": [".", "@"]})"},
    {"textDocument/signatureHelp", signatureHelp, "signatureHelpProvider", R"({"triggerCharacters": ["(", ",", ":"]})"},
    {"textDocument/definition", definition, "definitionProvider"},
    {"textDocument/references", references, "referencesProvider"},
    {"textDocument/documentHighlight", highlights, "documentHighlightProvider"},
    {"textDocument/prepareRename", prepareRename, "renameProvider"},
    {"textDocument/rename", rename, "renameProvider", R"({"prepareProvider": true})"},
    {"textDocument/documentSymbol", documentSymbols, "documentSymbolProvider"},
    {"workspace/symbol", workspaceSymbols, "workspaceSymbolProvider"},
    {"textDocument/formatting", formatting, "documentFormattingProvider"},
};

json::Value capabilities() {
  // The change 2 is an edit of a range.
  json::Value all = llvm::cantFail(json::parse(R"({
    "textDocumentSync": {"openClose": true, "change": 2, "save": true},
    "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}}})"));
  for (const Feature& feature : features)
    (*all.getAsObject())[feature.capability] = llvm::cantFail(json::parse(feature.settings));
  return json::Object{{"capabilities", std::move(all)},
                      {"serverInfo", json::Object{{"name", "talus"}, {"version", TALUS_VERSION}}}};
}

std::string diagnosticsOf(const Document& document, json::Array diagnostics) {
  json::Object parameters{{"uri", toJson(document.uri)}, {"diagnostics", std::move(diagnostics)}};
  if (document.version) parameters["version"] = *document.version;
  return notification("textDocument/publishDiagnostics", std::move(parameters));
}

class Server {
public:
  explicit Server(const driver::Options& flags) : workspace(flags) {}

  int run() {
    while (!hasExited) {
      bool hasMessage = requests.size() < mostRequestsAtOnce && handleNext();
      if (hasMessage) continue;
      if (!isInputOpen && requests.empty()) break;
      if (!wait(pauseBeforeCheck())) {
        startCheck();
        wait(-1);
      }
    }
    return phase == Phase::ShutDown ? 0 : 1;
  }

private:
  enum class Phase : uint8_t { Starting, Running, ShutDown };

  /// A job's messages are lists whose first text says what the rest are.
  struct Task {
    Task(Server& server, FunctionRef<void(Job::Send)> body) : job(body), edits(server.edits) {}
    Job job;
    /// How many changes the server had seen at the start.
    size_t edits;
    /// Of a request.
    json::Value id = nullptr;
    /// Of a check.
    std::string path;
    bool hasAnswered = false;
  };

  static void write(std::string_view message) { driver::printOrFail(message); }

  bool handleNext() {
    json::Value id = nullptr;
    try {
      std::optional<json::Value> message = reader.next();
      if (!message) return false;
      const json::Object* fields = message->getAsObject();
      if (!fields) throw Refusal{ErrorCode::InvalidRequest, "a message must be an object"};
      const json::Value* givenId = fields->get("id");
      if (givenId && (givenId->getAsString() || givenId->getAsInteger())) id = *givenId;
      std::optional<llvm::StringRef> method = fields->getString("method");
      if (!method && (fields->get("result") || fields->get("error"))) return true;
      if (!method) throw Refusal{ErrorCode::InvalidRequest, "'method' must be a string"};
      const json::Object none, *parameters = fields->getObject("params");
      if (!givenId)
        notice(*method, parameters ? *parameters : none);
      else if (id == nullptr)
        throw Refusal{ErrorCode::InvalidRequest, "'id' must be an integer or a string"};
      else
        answer(id, *method, parameters ? *parameters : none);
    } catch (const Refusal& refusal) {
      write(response(id, refusal));
    }
    return true;
  }

  void answer(const json::Value& id, std::string_view method, const json::Object& parameters) {
    if (method == "initialize" && phase == Phase::Starting) return initialize(id, parameters);
    if (phase == Phase::Starting) throw Refusal{ErrorCode::ServerNotInitialized, "'initialize' must come first"};
    if (phase == Phase::ShutDown || method == "initialize")
      throw Refusal{ErrorCode::InvalidRequest, format("it is too late for '{}'", method)};
    if (method == "shutdown") {
      phase = Phase::ShutDown;
      stale.clear();
      check.reset();
      while (!requests.empty()) wait(-1);
      return write(response(id, nullptr));
    }
    const Feature* feature = std::ranges::find(features, method, &Feature::method);
    if (feature == std::end(features))
      throw Refusal{ErrorCode::MethodNotFound, format("there is no method '{}'", method)};
    requests.emplace_back(*this, [&](Job::Send send) { answerInJob(id, *feature, parameters, send); }).id = id;
  }

  void answerInJob(const json::Value& id, const Feature& feature, const json::Object& parameters, Job::Send send) {
    alarm(secondsForRequest);
    std::set<std::string> unexplained;
    for (const auto& [path, document] : workspace.documents)
      if (!document.explanation) unexplained.insert(path);
    std::string reply;
    try {
      reply = response(id, feature.answer({workspace, parameters}));
    } catch (const Refusal& refusal) {
      reply = response(id, refusal);
    } catch (const InternalError& error) {
      reply = response(id, Refusal{ErrorCode::InternalError, "internal error: " + error.message});
    }
    for (const std::string& key : workspace.newOutlines) {
      const Outline& outline = workspace.outlines[key];
      send({"outline", key, outline.sourceHash, outline.importsHash, outline.interface});
    }
    for (const std::string& path : unexplained)
      if (const auto& explanation = workspace.documents[path].explanation) send({"explanation", path, *explanation});
    send({"answer", reply});
  }

  void initialize(const json::Value& id, const json::Object& parameters) {
    if (std::optional<llvm::StringRef> root = parameters.getString("rootUri"))
      workspace.folders.insert(normalFolder(pathOfUri(*root)));
    workspace.folders.merge(foldersIn(parameters, "workspaceFolders"));
    phase = Phase::Running;
    write(response(id, capabilities()));
    workspace.prepare();
  }

  static std::set<std::string> foldersIn(const json::Object& object, llvm::StringRef key) {
    std::set<std::string> paths;
    if (const json::Array* folders = object.getArray(key))
      for (const json::Value& folder : *folders)
        if (folder.getAsObject()) paths.insert(normalFolder(pathOfUri(stringIn(*folder.getAsObject(), "uri"))));
    return paths;
  }

  /// A notification has no answer, so a faulty one is only logged.
  void notice(std::string_view method, const json::Object& parameters) try {
    hasExited = method == "exit";
    if (phase != Phase::Running) return;
    if (method == "textDocument/didOpen" || method == "textDocument/didChange" || method == "textDocument/didClose") {
      update(method.substr(method.find('/') + 1), parameters);
    } else if (method == "textDocument/didSave" || method == "workspace/didChangeWatchedFiles") {
      // The editor's own text has been checked, but what is on the disk may have changed in any way.
      const json::Object* saved = parameters.getObject("textDocument");
      markStale("", saved ? pathOfUri(stringIn(*saved, "uri")) : "");
    } else if (method == "workspace/didChangeWorkspaceFolders") {
      for (const std::string& path : foldersIn(objectIn(parameters, "event"), "removed")) workspace.folders.erase(path);
      workspace.folders.merge(foldersIn(objectIn(parameters, "event"), "added"));
    } else if (const json::Value* id = parameters.get("id"); id && method == "$/cancelRequest") {
      if (requests.remove_if([&](const Task& task) { return task.id == *id; }) != 0)
        write(response(*id, Refusal{ErrorCode::RequestCancelled, "the request was cancelled"}));
    }
  } catch (const Refusal& refusal) {
    std::string message = format("'{}' was ignored: {}", method, refusal.message);
    write(notification("window/logMessage", json::Object{{"type", 2}, {"message", toJson(message)}}));
  }

  void update(std::string_view event, const json::Object& parameters) {
    const json::Object& given = objectIn(parameters, "textDocument");
    std::string uri = stringIn(given, "uri"), path = pathOfUri(uri);
    if (event == "didOpen") workspace.documents[path] = Document{uri, Text(stringIn(given, "text"))};
    auto found = workspace.documents.find(path);
    if (found == workspace.documents.end()) throw Refusal{ErrorCode::InvalidParams, format("'{}' is not open", uri)};
    Document& document = found->second;
    if (event == "didChange") document.text = edited(document.text, parameters);
    document.version = given.getInteger("version");
    if (event == "didClose") {
      write(diagnosticsOf(document, {}));
      workspace.documents.erase(found);
    }
    markStale(path, path);
  }

  static Text edited(Text text, const json::Object& parameters) {
    const json::Array* changes = parameters.getArray("contentChanges");
    if (!changes) throw Refusal{ErrorCode::InvalidParams, "'contentChanges' must be an array"};
    for (const json::Value& each : *changes) {
      const json::Object* change = each.getAsObject();
      if (!change) throw Refusal{ErrorCode::InvalidParams, "a change must be an object"};
      Span span{0, text.bytes().size()};
      if (const json::Object* range = change->getObject("range"))
        span = {text.offsetOf(positionIn(*range, "start")), text.offsetOf(positionIn(*range, "end"))};
      if (span.start > span.end) throw Refusal{ErrorCode::InvalidParams, "a range ends before it starts"};
      text = text.replaced(span, stringIn(*change, "text"));
    }
    return text;
  }

  /// Queues a check of each document that depends on `changed`, or of all if that is empty. `first` goes ahead.
  void markStale(const std::string& changed, const std::string& first) {
    ++edits;
    if (check && !check->hasAnswered) stale.push_front(check->path);
    check.reset();
    for (auto& [path, document] : workspace.documents) {
      if (!changed.empty() && !document.dependencies.empty() && !document.dependencies.contains(changed)) continue;
      document.explanation.reset();
      if (!llvm::is_contained(stale, path)) stale.push_back(path);
    }
    std::erase_if(stale, [&](const std::string& path) { return !workspace.documents.contains(path); });
    if (std::erase(stale, first) != 0) stale.push_front(first);
  }

  /// In milliseconds. An edit is often followed at once by another, which would end the check, or by a request, for
  /// which the user is waiting.
  int pauseBeforeCheck() const { return stale.empty() ? 0 : requests.empty() ? 2 : 50; }

  /// A check that has answered is only preparing an explanation, and gives way.
  void startCheck() {
    if (stale.empty() || (check && !check->hasAnswered)) return;
    std::string path = std::move(stale.front());
    stale.pop_front();
    check.emplace(*this, [&](Job::Send send) {
      auto publish = [&](json::Array diagnostics, TextList dependencies) {
        dependencies.insert(dependencies.begin(), {"dependencies", path});
        send(dependencies);
        send({"answer", diagnosticsOf(workspace.documents[path], std::move(diagnostics))});
        // The rest can wait for whatever else the user does.
        std::ignore = nice(10);
      };
      send({"explanation", path, checkAndExplain(workspace, path, publish)});
    });
    check->path = path;
  }

  /// Waits for input or for a job, for at most so many milliseconds; -1 is no limit. False if nothing came.
  bool wait(int milliseconds) {
    std::vector<Task*> tasks;
    for (Task& task : requests) tasks.push_back(&task);
    if (check) tasks.push_back(&*check);
    std::vector<pollfd> sources;
    for (const Task* task : tasks) sources.push_back({task->job.descriptor(), POLLIN, 0});
    if (std::ranges::count(sources, -1, &pollfd::fd) != 0) milliseconds = 0;
    sources.push_back({isInputOpen ? STDIN_FILENO : -1, POLLIN, 0});
    bool hasNews = poll(sources.data(), sources.size(), milliseconds) > 0;
    if (sources.back().revents != 0) readInput();
    for (size_t i = 0; i < tasks.size(); ++i) {
      if (sources[i].revents != 0)
        for (const TextList& message : tasks[i]->job.receive()) accept(*tasks[i], message);
      if (tasks[i]->job.descriptor() < 0 && !tasks[i]->hasAnswered) reportFault(*tasks[i]);
    }
    hasNews |= requests.remove_if([](const Task& task) { return task.hasAnswered; }) != 0;
    if (check && check->job.descriptor() < 0) {
      check.reset();
      hasNews = true;
    }
    Job::reap();
    return hasNews;
  }

  void readInput() {
    char buffer[1 << 16];
    ssize_t count = read(STDIN_FILENO, buffer, sizeof buffer);
    if (count > 0) reader.append({buffer, static_cast<size_t>(count)});
    isInputOpen = count > 0 || (count < 0 && (errno == EINTR || errno == EAGAIN));
  }

  void accept(Task& task, const TextList& message) {
    if (message[0] == "answer") {
      write(message[1]);
      task.hasAnswered = true;
    } else if (message[0] == "outline") {
      workspace.outlines[message[1]] = {message[2], message[3], message[4]};
    } else if (task.edits == edits && message[0] == "explanation") {
      workspace.documents.at(message[1]).explanation = message[2];
    } else if (task.edits == edits && message[0] == "dependencies") {
      workspace.documents.at(message[1]).dependencies = {message.begin() + 2, message.end()};
    }
  }

  void reportFault(Task& task) {
    task.hasAnswered = true;
    if (task.path.empty())
      return write(response(
          task.id, Refusal{ErrorCode::InternalError, "internal error: the request crashed, or took too long"}));
    json::Object fault{{"range", rangeOf(Text(), {})},
                       {"severity", 1},
                       {"source", "talus"},
                       {"message", "internal error: the check of this file did not finish; 'talus check' may say why"}};
    write(diagnosticsOf(workspace.documents.at(task.path), json::Array{std::move(fault)}));
  }

  Workspace workspace;
  MessageReader reader;
  Phase phase = Phase::Starting;
  bool isInputOpen = true, hasExited = false;
  size_t edits = 0;
  std::list<Task> requests;
  std::optional<Task> check;
  /// The paths of the documents that wait for a check, the most urgent first.
  std::deque<std::string> stale;
};

} // namespace

int serve(const driver::Options& flags) {
  // Each request forks, and touches too little memory for huge pages to pay.
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  return Server(flags).run();
}

} // namespace talus::lsp
