//go:build linux

package main

import (
	"bytes"
	"errors"
	"hash/maphash"
	"image"
	"image/png"

	"github.com/go-json-experiment/json"

	"github.com/spicectl/spicectl/conformance/lab"
)

// truth is a guest's own picture of its screen.
type truth struct {
	picture image.Image
	ignore  image.Rectangle
	judged  map[uint64]verdict // by a reply's hash, since decoding one takes longer than making it
}

type verdict struct {
	fault error
	size  int // of the picture's bytes
}

var seed = maphash.MakeSeed()

// judge says whether the reply to a screenshot is the truth.
func (t *truth) judge(reply []byte) verdict {
	hash := maphash.Bytes(seed, reply)
	if v, ok := t.judged[hash]; ok {
		return v
	}
	var line struct {
		Result struct {
			Width  int    `json:"width"`
			Height int    `json:"height"`
			Format string `json:"format"`
			Data   []byte `json:"data_base64"`
		} `json:"result"`
	}
	err := json.Unmarshal(reply, &line)
	shot := line.Result
	var got image.Image = &image.NRGBA{Pix: shot.Data, Stride: 4 * shot.Width, Rect: image.Rect(0, 0, shot.Width, shot.Height)}
	if shot.Format == "png" {
		got, err = png.Decode(bytes.NewReader(shot.Data))
	} else if len(shot.Data) != 4*shot.Width*shot.Height {
		err = errors.New("the wrong length")
	}
	if t.judged == nil {
		t.judged = map[uint64]verdict{}
	}
	if err == nil {
		err = lab.Diff(got, t.picture, t.ignore)
	}
	t.judged[hash] = verdict{err, len(shot.Data)}
	return t.judged[hash]
}

// steady returns a picture once it has been the same twice running.
func steady(take func() (image.Image, error)) (picture image.Image, err error) {
	err = lab.Poll(func() error {
		last := picture
		if picture, err = take(); err != nil || last == nil {
			return errors.Join(err, errors.New("there is one picture so far"))
		}
		return lab.Diff(picture, last)
	})
	return picture, err
}
