package play

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spicectl/spicectl/conformance/internal/client"
	"github.com/spicectl/spicectl/conformance/internal/match"
)

// The steps of a connection.
var (
	_ = define("client", func(s *stage) { s.current = s.word() })
	_ = define("connect", func(s *stage) { s.conn() })
	_ = define("dial", func(s *stage) {
		once := s.flag("once")
		s.dial().Patient = !once
	})
	_ = define("half-close", func(s *stage) { s.conn().CloseWrite() })
	_ = define("close", func(s *stage) {
		s.conn().Close()
		delete(s.clients, s.current)
		s.Log.Add("--", strings.TrimSpace("close "+s.current))
	})
	_ = define("closed", (*stage).closed)
	_ = define("sleep", func(s *stage) { time.Sleep(s.duration()) })
	_ = define("clock", func(s *stage) { s.vars[s.word()] = match.Number(time.Now().UnixMicro()) })
	_ = define("elapsed", func(s *stage) {
		then, err := strconv.ParseInt(match.Encode(s.vars[s.word()]), 10, 64)
		s.check(err)
		s.check(s.vars.Match(map[string]any{"ms": s.pattern()}, map[string]any{"ms": match.Number(time.Since(time.UnixMicro(then)).Milliseconds())}))
	})
	_ = define("assert", func(s *stage) {
		value := s.value()
		s.check(s.vars.Match(s.pattern(), value))
	})
)

// The steps that write.
var (
	_ = define("call", func(s *stage) {
		id := s.request("", s.word(), s.value())
		s.check(s.outcome()(s.reply(id)))
	})
	_ = define("start", func(s *stage) { s.request(s.word(), s.word(), s.value()) })
	_ = define("reply", func(s *stage) {
		id := strconv.Quote(s.word())
		s.check(s.outcome()(s.reply(id)))
	})
	_ = define("until", func(s *stage) {
		verb, params, judge := s.word(), s.value(), s.outcome()
		s.eventually(func() error { return judge(s.reply(s.request("", verb, params))) })
	})
	_ = define("accepts", (*stage).accepts)
	_ = define("send", func(s *stage) { s.check(s.conn().Send(s.rest() + "\n")) })
	_ = define("write", func(s *stage) {
		text, err := strconv.Unquote(s.rest())
		s.check(err)
		s.check(s.conn().Send(text))
	})
	_ = define("endless-line", (*stage).endlessLine)
	_ = define("lists-complete", (*stage).listsComplete)
)

func (s *stage) dial() *client.Conn {
	if old := s.clients[s.current]; old != nil {
		old.Close()
	}
	c := &client.Conn{Name: s.current, Timeout: s.Timeout, MaxLine: 64 << 20, Log: s.Log, Patient: true}
	if s.Host == nil {
		c.MaxLine = 384 << 20 // the largest screenshot of a guest that is not ours is 342 MiB
	}
	s.check(c.Dial(s.Socket, s.Contract))
	s.clients[s.current] = c
	return c
}

// conn returns the current client, which connects and says hello if it has not yet.
func (s *stage) conn() *client.Conn {
	if s.clients[s.current] == nil {
		s.dial()
		s.hello()
	}
	return s.clients[s.current]
}

// request sends a request, with the label or else a number as its id, and returns that as JSON.
func (s *stage) request(label, verb string, params any) string {
	c := s.conn()
	id := strconv.Quote(label)
	if label == "" {
		s.requests++
		id = strconv.Itoa(s.requests)
	}
	s.check(c.Send(fmt.Sprintf(`{"id":%s,"method":%q,"params":%s}`+"\n", id, verb, match.Encode(params))))
	return id
}

// answers picks the reply to any of the ids. A refusal with no id can only be meant for them.
func answers(ids ...string) func(*client.Line) bool {
	return func(l *client.Line) bool { return l.Event == "" && (l.ID == "" || slices.Contains(ids, l.ID)) }
}

// take waits for a line. Large lines are slow on a busy machine, so each 2 MiB that the
// connection has carried earns the timeout once more, up to five times.
func (s *stage) take(what string, wanted func(*client.Line) bool) *client.Line {
	c := s.conn()
	line, err := c.Take(s.deadline(), wanted)
	for extra := 0; errors.Is(err, client.ErrTimeout) && extra < min(5, c.Moved>>21); extra++ {
		line, err = c.Take(s.deadline(), wanted)
	}
	if _, broke := errors.AsType[*client.Violation](err); err != nil && !broke {
		s.failf("waiting for %s: %w", what, err)
	}
	s.check(err)
	return line
}

func (s *stage) reply(id string) *client.Line {
	line := s.take("the reply to "+id, answers(id))
	if line.ID == "" {
		s.failf("request %s got %s with no id", id, line.Code)
	}
	if result, ok := line.Value["result"]; ok {
		s.vars["result"] = result
	}
	return line
}

// result makes a call that must succeed. The result has passed its schema.
func (s *stage) result(verb string, params any) map[string]any {
	line := s.reply(s.request("", verb, params))
	if line.Code != "" {
		s.failf("%s got %s; expected success", verb, line.Code)
	}
	return line.Value["result"].(map[string]any)
}

// barrier returns once the server has got through every request sent so far.
func (s *stage) barrier() { s.result("status", map[string]any{}) }

// outcome takes what a reply must be: nothing for any success, "=> {PATTERN}" for a result,
// or `=> CODE ["REGEXP"]` for an error and its message.
func (s *stage) outcome() func(*client.Line) error {
	code, pattern := "", any(map[string]any{})
	switch {
	case !s.flag("=>"):
	case strings.HasPrefix(s.args, "{"):
		pattern = map[string]any{"result": s.pattern()}
	default:
		if code = s.word(); s.more() {
			pattern = map[string]any{"error": map[string]any{"message": "$~" + s.text()}}
		}
	}
	return func(line *client.Line) error {
		if line.Code != code {
			return fmt.Errorf("got %s; expected %s", verdict(line.Code), verdict(code))
		}
		return s.vars.Match(pattern, line.Value)
	}
}

func verdict(code string) string {
	if code == "" {
		return "success"
	}
	return code
}

// accepts VERB PARAMS GRACE [CODE...] checks that params are not refused, but for the codes.
// It does not sit out a verb that waits: requests start in order, so that has been accepted
// once a later request is answered.
func (s *stage) accepts() {
	verb := s.word()
	id := s.request("", verb, s.value())
	grace, excuses := s.duration(), strings.Fields(s.rest())
	var line *client.Line
	if s.Contract.Verb[verb].Waits {
		later := s.request("", "status", map[string]any{})
		if line = s.take("a reply to "+id+" or "+later, answers(id, later)); line.ID == later {
			var err error
			if line, err = s.conn().Take(time.Now().Add(grace), answers(id)); errors.Is(err, client.ErrTimeout) {
				return
			}
			s.check(err)
		}
	} else {
		line = s.reply(id)
	}
	if line.Code != "" && !slices.Contains(excuses, line.Code) {
		s.failf("got %s for params that the schema allows", line.Code)
	}
}

func (s *stage) closed() {
	line, err := s.conn().Take(s.deadline(), func(l *client.Line) bool { return l.Event == "" })
	if line != nil && err == nil {
		s.failf("a reply came; expected the connection to close")
	}
	if !errors.Is(err, client.ErrClosed) {
		s.failf("waiting for the connection to close: %w", err)
	}
}

// endlessLine writes a line of so many MiB and a little more, or until the server closes.
func (s *stage) endlessLine() {
	c, chunk, size := s.conn(), strings.Repeat("a", 1<<20), s.number()
	s.Log.Add("--", fmt.Sprintf("a line of over %d MiB", size))
	err := c.Write(`{"id":1,"method":"status","params":{},"padding":"`)
	for i := 0; i <= size && err == nil; i++ {
		err = c.Write(chunk)
	}
	if !errors.Is(err, client.ErrClosed) {
		s.check(err)
	}
}
