// The datasets that describe a run's network. Each is also a kind of data, for run_has.
#pragma once

#define NETWORK_SWITCHES "switches"            // texts parent and child; the number is_node
#define NETWORK_COORDINATES "node_coordinates" // the texts host and place, such as "0:2:1"
#define NETWORK_MEASURED "link_traffic"        // the texts from and to; the number bytes
