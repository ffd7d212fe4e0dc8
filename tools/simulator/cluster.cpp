#include "cluster.hpp"

#include <simgrid/s4u.hpp>

#include "parallel/mpi_handle.hpp"

namespace mlptrain::simulator {
namespace {

namespace s4u = simgrid::s4u;

constexpr double link_bytes_per_second = 100e9 / 8;
constexpr double link_latency = 0.5e-6;  // A message crosses two.
// Of a node's 200 GB/s, as a message within it is both read and written.
constexpr double copy_bytes_per_second = 100e9;
constexpr double copy_latency = 0.2e-6;

std::vector<s4u::Host*> build_nodes(size_t count, double fold) {
  s4u::NetZone* zone = s4u::create_star_zone("cluster");
  std::vector<s4u::Host*> nodes;
  for (size_t index = 0; index < count; ++index) {
    const std::string name = "node" + std::to_string(index);
    nodes.push_back(zone->create_host(name, 1e9)->set_core_count(cores_per_node)->seal());
    const s4u::Link* link =
        zone->create_split_duplex_link(name + "-link", link_bytes_per_second / fold)
            ->set_latency(link_latency)
            ->seal();
    const s4u::Link* memory = zone->create_link(name + "-memory", copy_bytes_per_second / fold)
                                  ->set_latency(copy_latency)
                                  ->seal();
    auto* point = nodes.back()->get_netpoint();
    zone->add_route(point, nullptr, nullptr, nullptr, {{link, s4u::LinkInRoute::Direction::UP}},
                    true);
    zone->add_route(point, point, nullptr, nullptr, {s4u::LinkInRoute(memory)}, false);
  }
  zone->seal();
  return nodes;
}

// SimGrid 3.32 crashes when it probes `MPI_COMM_WORLD` for any source. A duplicate would give each
// rank its own copy of the list of all.
MPI_Comm same_ranks_as_world() {
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &all);
  MPI_Comm_create(MPI_COMM_WORLD, all, &comm);
  return comm;
}

}  // namespace

void simulate(const Setup& setup, const std::function<void(const Communicator&)>& work) {
  smpi_init_options();
  std::vector<std::string> words{
      "simulator", "--log=root.thres:warning", "--cfg=smpi/allreduce:" + setup.allreduce,
      std::string("--cfg=smpi/simulate-computation:") + (setup.counts_computation ? "yes" : "no")};
  for (const char* option :
       {"smpi/privatization:no", "smpi/wtime:0", "smpi/test:0", "smpi/bcast:binomial_tree",
        "smpi/reduce:binomial", "smpi/host-speed:1Gf", "network/model:CM02",
        "network/crosstraffic:0", "network/TCP-gamma:0", "contexts/stack-size:256",
        "contexts/guard-size:0"}) {
    words.push_back(std::string("--cfg=") + option);
  }
  std::vector<char*> arguments(words.size() + 1);
  std::transform(words.begin(), words.end(), arguments.begin(),
                 [](std::string& word) { return word.data(); });
  auto count = static_cast<int>(words.size());
  const s4u::Engine engine(&count, arguments.data());

  const std::vector<s4u::Host*> nodes =
      build_nodes(divide_up(setup.ranks, setup.ranks_per_node), setup.fold);
  SMPI_init();
  SMPI_app_instance_register("mlptrain", nullptr, static_cast<int>(setup.ranks));
  for (size_t rank = 0; rank < setup.ranks; ++rank) {
    const s4u::ActorPtr actor =
        s4u::Actor::init(std::to_string(rank), nodes[rank / setup.ranks_per_node]);
    actor->set_property("instance_id", "mlptrain");
    actor->set_property("rank", std::to_string(rank));
    actor->start([&] {
      MPI_Init(nullptr, nullptr);
      work(borrow(same_ranks_as_world()));
      MPI_Finalize();
    });
  }
  engine.run();
  SMPI_finalize();
}

double now() {
  return s4u::Engine::get_clock();
}

void spend(double seconds) {
  smpi_bench_end();
  s4u::this_actor::sleep_for(seconds);
  smpi_bench_begin();
}

}  // namespace mlptrain::simulator
