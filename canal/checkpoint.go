package canal

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sluice/canal/position"
	"sluice/mapping"
	"sluice/sink"
)

// checkpointFormat is the version of the checkpoint, and of the documents, hashes and hidden terms that go with it.
const checkpointFormat = 1

// checkpoint is all that a generation needs in order to carry on. Copies share what they point to, so
// nothing that it points to is ever changed.
type checkpoint struct {
	Format int `json:"format"`
	// Definition is the generation's own, which the configuration may have left behind.
	Definition  *mapping.Definition `json:"definition"`
	Fingerprint string              `json:"fingerprint"`
	Shape       *mapping.Shape      `json:"shape"`
	Zone        string              `json:"zone"`
	Ambiguous   bool                `json:"ambiguous,omitempty"`

	// Server is the identity of the server that Position is in, and ServerHasGTIDs whether another could take over from it.
	Server         string            `json:"server"`
	ServerHasGTIDs bool              `json:"server_has_gtids,omitempty"`
	Position       position.Position `json:"position"`
	// Up to RepeatsUntil, the binlog may hold Repeats: transactions that were applied from an earlier server.
	Repeats      position.GTIDs       `json:"repeats,omitzero"`
	RepeatsUntil position.Coordinates `json:"repeats_until,omitzero"`
	// Tables are as they were at Position, but for the Stale ones, which are as they were at Until.
	// Up to there, their events are passed over.
	Tables tableSet             `json:"tables"`
	Stale  []mapping.TableName  `json:"stale,omitempty"`
	Until  position.Coordinates `json:"until,omitzero"`

	// Repair is the reconcile that is under way, and Next gathers the causes that have come since it began.
	Repair *repair `json:"repair,omitempty"`
	Next   *repair `json:"next,omitempty"`
	// Prepared holds the ids that each prepared XA transaction may change.
	Prepared map[string][]string `json:"prepared,omitempty"`
}

// storedCheckpoint is what a sink keeps.
type storedCheckpoint struct {
	checkpoint
	lead
	Rejected []Rejection `json:"rejected,omitempty"`
}

// lead says which transactions past a checkpoint its documents may reflect, as a read of MySQL does.
// A server that takes over may never have had those.
type lead struct {
	// Ahead stands for any. Without it there are only those up to Horizon.
	Ahead   bool                 `json:"ahead,omitempty"`
	Horizon position.Coordinates `json:"horizon,omitzero"`
}

func decodeCheckpoint(data []byte) (*storedCheckpoint, error) {
	var version struct {
		Format int `json:"format"`
	}
	if json.Unmarshal(data, &version) == nil && version.Format > checkpointFormat {
		return nil, fmt.Errorf("the checkpoint has format %d, which is newer than this sluice's %d; upgrade sluice", version.Format, checkpointFormat)
	}
	var stored storedCheckpoint
	if json.Unmarshal(data, &stored) != nil || stored.Definition == nil || stored.Shape == nil || stored.Server == "" {
		return nil, fmt.Errorf("%w: its checkpoint is missing or damaged", sink.ErrLost)
	}
	return &stored, nil
}

// tableSet stores each definition once, since the tables of a pattern are alike.
type tableSet map[mapping.TableName]*mapping.Table

type tableGroup struct {
	Definition json.RawMessage     `json:"definition"`
	Names      []mapping.TableName `json:"names"`
}

// MarshalJSON implements json.Marshaler.
func (s tableSet) MarshalJSON() ([]byte, error) {
	groups, places := []tableGroup{}, map[string]int{}
	for _, name := range s.names() {
		definition, err := json.Marshal(s[name])
		if err != nil {
			return nil, err
		}
		place, known := places[string(definition)]
		if !known {
			place, groups = len(groups), append(groups, tableGroup{Definition: definition})
			places[string(definition)] = place
		}
		groups[place].Names = append(groups[place].Names, name)
	}
	return json.Marshal(groups)
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *tableSet) UnmarshalJSON(data []byte) error {
	var groups []tableGroup
	if err := json.Unmarshal(data, &groups); err != nil {
		return err
	}
	*s = tableSet{}
	for _, group := range groups {
		var table mapping.Table
		if err := json.Unmarshal(group.Definition, &table); err != nil {
			return err
		}
		for _, name := range group.Names {
			named := table
			named.Name = name
			(*s)[name] = &named
		}
	}
	return nil
}

func (s tableSet) names() []mapping.TableName {
	return slices.SortedFunc(maps.Keys(s), func(a, b mapping.TableName) int { return strings.Compare(a.String(), b.String()) })
}

// differences returns the tables that are in only one of the sets, or whose rows or documents could differ.
func (s tableSet) differences(other tableSet) []mapping.TableName {
	essence := func(table *mapping.Table) string {
		if table == nil {
			return ""
		}
		bare := *table
		bare.Keys = slices.DeleteFunc(slices.Clone(bare.Keys), func(key mapping.Key) bool { return !key.Unique })
		text, _ := json.Marshal(bare) // it holds nothing that JSON cannot
		return string(text)
	}
	return slices.DeleteFunc(union(s.names(), other.names()), func(name mapping.TableName) bool {
		return essence(s[name]) == essence(other[name])
	})
}

// union returns a new list of the distinct items, in the order of their first appearance.
func union[T comparable](lists ...[]T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(slices.Concat(lists...), func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}
