#include "driver/Jobs.h"

#include "support/Hash.h"

#include <algorithm>

namespace talus::driver {
namespace {

/// Never deleted: the process ends with the job, and that is faster than running the destructors.
Compilation& startCompilation(const Job& job) { return *new Compilation(job.options, job.imports); }

void sendObjects(const Job& job, Compilation& compilation, const std::string& stamp, Workers::Send send) {
  compilation.optimize();
  Objects objects;
  objects.shards = compilation.generateShards(job.cores, [&](Shard& shard) {
    std::string key = Hasher().add(job.configuration).add(shard.hash()).finish();
    if (job.options.measures() || !job.cache.record(key)) job.cache.storeRecord(key, shard.compile());
    return key;
  });
  objects.hub = job.cache.storeBlob(job.cache.record(objects.shards.back()).value() + stamp);
  objects.shards.pop_back();
  send({message::objects, objects.encode()});
}

} // namespace

std::string Outcome::encode() const {
  return encodeList({moduleBlob, tilBlob, takenBodies, uses, stamp, objects, output, importVersions});
}

std::optional<Outcome> Outcome::decode(std::string_view bytes) {
  Outcome outcome;
  for (std::string* field : {&outcome.moduleBlob, &outcome.tilBlob, &outcome.takenBodies, &outcome.uses, &outcome.stamp,
                             &outcome.objects, &outcome.output, &outcome.importVersions}) {
    std::optional<std::string_view> text = takeView(bytes);
    if (!text) return std::nullopt;
    *field = *text;
  }
  return outcome;
}

std::optional<Objects> Objects::decode(std::string_view bytes) {
  TextList texts = decodeList(bytes);
  return texts.size() == 2 ? std::optional(Objects{texts[0], decodeList(texts[1])}) : std::nullopt;
}

std::optional<Objects> Objects::findIn(const Cache& cache, std::string_view encoded) {
  std::optional<Objects> objects = decode(encoded);
  auto isThere = [&](const std::string& key) { return cache.record(key).has_value(); };
  return objects && cache.hasBlob(objects->hub) && std::ranges::all_of(objects->shards, isThere) ? objects
                                                                                                 : std::nullopt;
}

void Job::compile(Product product, std::optional<Roots> roots, Workers::Send send) const {
  Compilation& compilation = startCompilation(*this);
  compilation.generateTil(unit);
  Outcome outcome{.moduleBlob = cache.storeBlob(compilation.differentiate())};
  send({message::moduleBlob, outcome.moduleBlob});
  outcome.takenBodies = encodeFacts(compilation.takenBodies());
  if (product == Product::Til) compilation.optimize();
  if (product == Product::Til || (product == Product::Object && !roots))
    outcome.tilBlob = cache.storeBlob(compilation.writeTil());
  if (product == Product::Object) {
    outcome.uses = describeUses(compilation.module());
    compilation.stamp().appendTo(outcome.stamp);
  }
  send({message::outcome, outcome.encode()});
  if (product == Product::Object && roots) {
    Demand demand;
    demand.addModule(outcome.uses, *roots);
    if (!options.explain) keepOnly(compilation.module(), demand.find().front());
    sendObjects(*this, compilation, outcome.stamp, send);
  }
  compilation.printStatistics();
}

void Job::generate(const Outcome& outcome, const TextList& needed, Workers::Send send) const {
  Compilation& compilation = startCompilation(*this);
  if (cache.hasBlob(outcome.tilBlob)) {
    compilation.restoreTil(unit, cache.blobPath(outcome.tilBlob), needed, Stamp::allOf(outcome.stamp).at(0));
  } else {
    compilation.generateTil(unit);
    compilation.differentiate();
  }
  keepOnly(compilation.module(), needed);
  sendObjects(*this, compilation, outcome.stamp, send);
  compilation.printTimes();
}

} // namespace talus::driver
